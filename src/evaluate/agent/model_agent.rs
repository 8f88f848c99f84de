//! An agent with a model, and one attempt of it before any judging.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Value, json};

use super::attempt_state::AttemptState;
use super::{AgentFile, AttemptLimits, external, shell, task, zero_shot};
use crate::Result;
use crate::benchmark::Instance;
use crate::evaluate::answer::{AttemptId, Prediction};
use crate::evaluate::score::{AgentOutcome, Attempt, Boundary, Grader};
use crate::execute::Visit;
use crate::model::prompts::Prompts;
use crate::model::{Model, Relay, Tools};
use crate::sandbox::{AgentInstall, Engine};
use crate::storage::digest;

/// How an agent with a model goes about its task.
pub(crate) enum Method {
    ZeroShot,
    Shell(Tools),
    External(AgentFile),
}

pub(crate) struct ModelAgent {
    pub method: Method,
    pub model: Arc<Model>,
    pub prompts: Prompts,
    pub attempt_limits: AttemptLimits,
}

impl ModelAgent {
    pub(super) fn name(&self) -> &str {
        match &self.method {
            Method::ZeroShot => "zero-shot",
            Method::Shell(_) => "shell",
            Method::External(file) => &file.name,
        }
    }

    fn prompt_name(&self) -> &'static str {
        match self.method {
            Method::ZeroShot => "zero-shot.md",
            Method::Shell(_) => "shell.md",
            Method::External(_) => "external.md",
        }
    }

    pub(super) fn settings(&self) -> Value {
        let model = &self.model.settings;
        let mut settings = json!({
            "model": {"name": model.name, "api": model.endpoint.api, "max_tokens": model.max_tokens, "temperature": model.temperature},
            "allowance": self.attempt_limits,
            "prompts": self.prompts.digests(&["task.md", "types.md", self.prompt_name()]),
        });
        match &self.method {
            Method::ZeroShot => {}
            Method::Shell(tools) => settings["tool_calls"] = (*tools == Tools::Shell).into(),
            Method::External(file) => settings["file"] = json!(file),
        }
        settings
    }

    /// Returns the attempt, unjudged, and what led to it.
    pub(super) async fn act(
        &self,
        grader: &Grader<'_>,
        instance: &Instance,
        (id, repeat): AttemptId,
        run: &Value,
        engine: &Engine,
    ) -> Result<(Attempt, AttemptState)> {
        let lab = &grader.lab;
        let faulty = lab.project.variant(&instance.bare_faults())?.text;
        let mut values = task::statement(lab.project, &faulty);
        values["steps"] = self.attempt_limits.steps.into();
        let (mut variables, mut image) = (
            BTreeSet::from_iter(lab.project.recipe.env.keys().cloned()),
            None,
        );
        match &self.method {
            Method::ZeroShot => {}
            Method::Shell(tools) => values["has_tools"] = (*tools == Tools::Shell).into(),
            Method::External(file) => {
                values["answer"] = file.answer.as_str().into();
                variables.extend(external::variables(self, file).into_keys());
                if file.install.is_some() || file.python.is_some() {
                    let install = AgentInstall {
                        name: &file.name,
                        python: file.python.as_deref(),
                        script: file.install.as_deref().unwrap_or(""),
                        hosts: &file.hosts,
                    };
                    image = Some(
                        engine
                            .sandbox()
                            .await?
                            .image_with_agent(&lab.image, install)
                            .await?,
                    );
                }
            }
        }
        let prompt = self.prompts.render(self.prompt_name(), values)?;
        let (mut state, mut seconds) = (AttemptState::begin(&prompt), None);
        if let Method::ZeroShot = self.method {
            zero_shot::attempt(self, &prompt, &mut state).await;
        } else {
            let relay = Arc::new(Relay::new(
                Arc::clone(&self.model),
                self.attempt_limits.steps,
                self.attempt_limits.tokens,
            ));
            let model = matches!(self.method, Method::External(_)).then(|| Arc::clone(&relay) as _);
            let visit = Visit {
                document: &faulty,
                invented: &grader.invented,
                image: image.as_deref(),
                model,
            };
            let run = lab.host(visit, async |seat| {
                state.restart_clock();
                let ended = match &self.method {
                    Method::External(file) => {
                        external::attempt(self, file, &relay, &prompt, seat, &mut state).await
                    }
                    Method::Shell(tools) => {
                        shell::attempt(self, *tools, &prompt, seat, &mut state).await
                    }
                    Method::ZeroShot => Ok(()),
                };
                seconds = Some(state.elapsed());
                ended
            });
            let run = run.await;
            state.leave(&run);
        }
        let boundary = Boundary {
            image: image.unwrap_or_else(|| lab.image.id.clone()),
            platform: lab.image.platform.clone(),
            limits: lab.limits(),
            hosts: lab.reachable_hosts(),
            variables,
            prompt_sha256: digest::of_bytes(&prompt),
            run: run.clone(),
        };
        let (tokens, seconds) = (
            Some(state.tokens as f64),
            Some(seconds.unwrap_or_else(|| state.elapsed()).as_secs_f64()),
        );
        let mut attempt = Attempt::unexecuted(Prediction {
            id,
            repeat,
            tokens,
            seconds,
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
