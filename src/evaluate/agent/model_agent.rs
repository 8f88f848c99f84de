//! An agent that is no baseline, and one attempt of it before any judging.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::attempt_state::AttemptState;
use super::{AgentFile, AttemptLimits, external, shell, task, zero_shot};
use crate::Result;
use crate::benchmark::Instance;
use crate::evaluate::answer::{AttemptId, Prediction};
use crate::evaluate::score::{AgentOutcome, Attempt, Boundary, Grader};
use crate::execute::{AgentContainer, Executor};
use crate::model::prompts::Prompts;
use crate::model::{Model, Relay, Tools};
use crate::sandbox::{AgentInstall, Engine};
use crate::storage::digest;

/// How an agent goes about its task, and with which model.
pub(crate) enum Method {
    ZeroShot(Arc<Model>),
    Shell(Arc<Model>, Tools),
    External(Option<Arc<Model>>, Box<AgentFile>),
}

/// What an agent is told of the faults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Hint {
    #[default]
    Nothing,
    /// Their lines, and never their fixes.
    Places,
}

pub(crate) struct ModelAgent {
    pub method: Method,
    pub prompts: Prompts,
    pub attempt_limits: AttemptLimits,
    pub hint: Hint,
}

impl ModelAgent {
    pub(super) fn model(&self) -> Option<&Arc<Model>> {
        match &self.method {
            Method::ZeroShot(model) | Method::Shell(model, _) => Some(model),
            Method::External(model, _) => model.as_ref(),
        }
    }

    pub(super) fn name(&self) -> &str {
        match &self.method {
            Method::ZeroShot(_) => "zero-shot",
            Method::Shell(..) => "shell",
            Method::External(_, file) => &file.name,
        }
    }

    fn prompt_name(&self) -> &'static str {
        match self.method {
            Method::ZeroShot(_) => "zero-shot.md",
            Method::Shell(..) => "shell.md",
            Method::External(..) => "external.md",
        }
    }

    pub(super) fn settings(&self) -> Value {
        let model = self.model().map(|model| &model.settings).map(|model| {
            json!({"name": model.name, "api": model.endpoint.api, "max_tokens": model.max_tokens, "temperature": model.temperature})
        });
        let mut prompts = vec!["task.md", "types.md", self.prompt_name()];
        if self.attempt_limits.budget.is_some() {
            prompts.extend(["budget.md", "budget-spent.md"]);
        }
        prompts.extend((self.hint == Hint::Places).then_some("hint.md"));
        let mut settings = json!({
            "model": model,
            "allowance": self.attempt_limits,
            "prompts": self.prompts.digests(&prompts),
        });
        match &self.method {
            Method::ZeroShot(_) => {}
            Method::Shell(_, tools) => settings["tool_calls"] = (*tools == Tools::Shell).into(),
            Method::External(_, file) => {
                settings["file"] = json!(file);
                if let Some(brought) = &file.brought {
                    settings["files_sha256"] = brought.sha256.as_str().into();
                }
            }
        }
        settings
    }

    /// The executor's image with an outside agent installed in it, if the agent needs installing.
    async fn own_image(&self, executor: &Executor, engine: &Engine) -> Result<Option<String>> {
        let file = match &self.method {
            Method::External(_, file) if file.needs_image() => file,
            _ => return Ok(None),
        };
        let install = AgentInstall {
            name: &file.name,
            python: file.python.as_deref(),
            script: file.install.as_deref().unwrap_or(""),
            hosts: &file.hosts,
            files: file
                .brought
                .as_ref()
                .map(|brought| (brought.archive.path(), brought.sha256.as_str())),
        };
        engine
            .sandbox()
            .await?
            .image_with_agent(&executor.image, install)
            .await
            .map(Some)
    }

    fn prompt(&self, executor: &Executor, instance: &Instance, faulty: &str) -> Result<String> {
        let mut values = task::statement(&executor.project, faulty);
        values["steps"] = self.attempt_limits.steps.into();
        match &self.method {
            Method::ZeroShot(_) => {}
            Method::Shell(_, tools) => values["has_tools"] = (*tools == Tools::Shell).into(),
            Method::External(_, file) => values["answer"] = file.answer.as_str().into(),
        }
        let mut parts = vec![self.prompts.render(self.prompt_name(), values)?];
        if self.hint == Hint::Places {
            let places = Vec::from_iter(instance.faults.iter().map(|fault| {
                json!({"file": fault.file.as_ref().unwrap_or(&instance.document), "line": fault.line})
            }));
            parts.push(self.prompts.render("hint.md", json!({"places": places}))?);
        }
        if let Some(budget) = self.attempt_limits.budget {
            let mut values = json!(budget);
            values["is_outside"] = matches!(self.method, Method::External(..)).into();
            parts.push(self.prompts.render("budget.md", values)?);
        }
        Ok(parts.join("\n\n"))
    }

    /// What it is told once its budget is spent.
    fn request_for_answer(&self) -> Result<String> {
        let answer = match &self.method {
            Method::External(_, file) => Some(&file.answer),
            _ => None,
        };
        self.prompts
            .render("budget-spent.md", json!({"answer": answer}))
    }

    /// Has it work in a container of its own, and returns how long it did, if it could begin.
    async fn work_in(
        &self,
        executor: &Executor,
        mut container: AgentContainer<'_>,
        [prompt, request_for_answer]: [&str; 2],
        state: &mut AttemptState,
    ) -> Option<Duration> {
        let AttemptLimits {
            steps,
            tokens,
            budget,
            ..
        } = self.attempt_limits;
        let budget = (budget.unwrap_or_default(), request_for_answer.to_owned());
        let relay = match &self.method {
            Method::External(Some(model), _) => Some(Arc::new(Relay::new(
                Arc::clone(model),
                steps,
                tokens,
                budget,
            ))),
            _ => None,
        };
        container.model = relay.clone().map(|relay| relay as _);
        let mut episode = executor
            .open_for_agent(container)
            .await
            .map_err(|run| state.leave(&run))
            .ok()?;
        state.restart_clock();
        let worked = match &self.method {
            Method::External(_, file) => {
                external::attempt(self, file, relay.as_deref(), prompt, &mut episode, state).await
            }
            Method::Shell(model, tools) => {
                shell::attempt(
                    self,
                    (model, *tools),
                    [prompt, request_for_answer],
                    &mut episode,
                    state,
                )
                .await
            }
            Method::ZeroShot(_) => Ok(()),
        };
        let time = state.elapsed();
        state.leave(&executor.judge_in_place(episode, worked).await);
        Some(time)
    }

    /// Returns the attempt, unjudged, and what led to it.
    pub(super) async fn act(
        &self,
        grader: &Grader,
        instance: &Instance,
        (id, repeat): AttemptId,
        run: &Value,
        engine: &Engine,
    ) -> Result<(Attempt, AttemptState)> {
        let executor = &grader.executor;
        let faulty = instance.faulty_document(&executor.project)?;
        let (image, prompt) = (
            self.own_image(executor, engine).await?,
            self.prompt(executor, instance, &faulty)?,
        );
        let (mut state, mut seconds) = (AttemptState::begin(&prompt), None);
        if let Method::ZeroShot(model) = &self.method {
            zero_shot::attempt(model, &prompt, &mut state).await;
        } else {
            let container = AgentContainer {
                document: &faulty,
                invented: &grader.invented,
                image: image.as_deref(),
                model: None,
            };
            let prompts = [prompt.as_str(), &self.request_for_answer()?];
            seconds = self.work_in(executor, container, prompts, &mut state).await;
        }
        let mut variables = BTreeSet::from_iter(executor.project.recipe.env.keys().cloned());
        if let Method::External(_, file) = &self.method {
            variables.extend(external::variables(self, file).into_keys());
        }
        let boundary = Boundary {
            image: image.unwrap_or_else(|| executor.image.id.clone()),
            platform: executor.image.platform.clone(),
            limits: executor.limits,
            hosts: executor.reachable_hosts(),
            variables,
            prompt_sha256: digest::of_bytes(&prompt),
            run: run.clone(),
        };
        let counted = |count: u64| self.model().map(|_| count as f64);
        let mut attempt = Attempt::unexecuted(Prediction {
            id,
            repeat,
            tokens: counted(state.tokens.total()),
            input_tokens: counted(state.tokens.input),
            output_tokens: counted(state.tokens.output),
            calls: counted(state.calls.into()),
            seconds: Some(seconds.unwrap_or_else(|| state.elapsed()).as_secs_f64()),
            truncated_replies: Some(state.truncated_replies),
            ..state.answer.take().unwrap_or_default()
        });
        attempt.agent_outcome = Some(AgentOutcome {
            ending: state.ending.clone(),
            passed_in_place: state.passed_in_place,
            boundary,
        });
        Ok((attempt, state))
    }
}
