//! Has an agent attempt instances and judges each answer, going on where an earlier run stopped.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};

use super::conduct::{Boundary, Effort};
use super::record::{self, Part, Subject};
use super::{Agent, Conduct, Method, Thinker, external, read_run, shell, task, zero_shot};
use crate::answer::{AttemptId, Prediction};
use crate::dataset::{self, Dataset, Instance, Selection, Shard};
use crate::model::{Relay, Tools};
use crate::progress::Task;
use crate::proof::{Conditions, Visit};
use crate::sandbox::Engine;
use crate::score::{self, Answers, Attempt, Examiner};
use crate::trajectory::{self, Ending, Verdict};
use crate::{Result, digest, store};

pub(crate) struct Plan<'a> {
    pub agent: &'a Agent,
    pub dataset: &'a Dataset,
    pub selection: &'a Selection,
    pub repeats: usize,
    pub folder: &'a Path,
}

impl Thinker {
    fn prompt_name(&self) -> &'static str {
        match self.method {
            Method::ZeroShot => "zero-shot.md",
            Method::Shell(_) => "shell.md",
            Method::External(_) => "external.md",
        }
    }

    fn settings(&self) -> Value {
        let model = &self.model.settings;
        let mut settings = json!({
            "model": {"name": model.name, "api": model.endpoint.api, "max_tokens": model.max_tokens, "temperature": model.temperature},
            "allowance": self.allowance,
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
    async fn act(
        &self,
        examiner: &Examiner<'_>,
        instance: &Instance,
        (id, repeat): AttemptId,
        run: &Value,
        engine: &Engine,
    ) -> Result<(Attempt, Effort)> {
        let lab = &examiner.lab;
        let faulty = lab.variant(&instance.bare_faults())?.text;
        let mut values = task::statement(lab.project, &faulty);
        values["steps"] = self.allowance.steps.into();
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
                    let script = file.install.as_deref().unwrap_or("");
                    image = Some(
                        engine
                            .sandbox()
                            .await?
                            .image_with_agent(
                                &lab.image,
                                &file.name,
                                file.python.as_deref(),
                                script,
                            )
                            .await?,
                    );
                }
            }
        }
        let prompt = self.prompts.render(self.prompt_name(), values)?;
        let (mut effort, mut seconds) = (Effort::begin(&prompt), None);
        if let Method::ZeroShot = self.method {
            zero_shot::attempt(self, &prompt, &mut effort).await;
        } else {
            let relay = Arc::new(Relay::new(
                Arc::clone(&self.model),
                self.allowance.steps,
                self.allowance.tokens,
            ));
            let model = matches!(self.method, Method::External(_)).then(|| Arc::clone(&relay) as _);
            let visit = Visit {
                document: &faulty,
                invented: &examiner.invented,
                image: image.as_deref(),
                model,
            };
            let run = lab.host(visit, async |seat| {
                effort.restart_clock();
                let ended = match &self.method {
                    Method::External(file) => {
                        external::attempt(self, file, &relay, &prompt, seat, &mut effort).await
                    }
                    Method::Shell(tools) => {
                        shell::attempt(self, *tools, &prompt, seat, &mut effort).await
                    }
                    Method::ZeroShot => Ok(()),
                };
                seconds = Some(effort.elapsed());
                ended
            });
            let run = run.await;
            effort.leave(&run);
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
            Some(effort.tokens as f64),
            Some(seconds.unwrap_or_else(|| effort.elapsed()).as_secs_f64()),
        );
        let mut attempt = Attempt::unexecuted(Prediction {
            id,
            repeat,
            tokens,
            seconds,
            ..effort.answer.take().unwrap_or_default()
        });
        attempt.conduct = Some(Conduct {
            ending: effort.ending.clone(),
            passed_in_place: effort.passed_in_place,
            boundary,
        });
        Ok((attempt, effort))
    }
}

impl Plan<'_> {
    /// An answer is stored before it is judged, so that no kill makes the model answer twice.
    async fn think(
        &self,
        thinker: &Thinker,
        examiner: &Examiner<'_>,
        instance: &Instance,
        id: &AttemptId,
        run: &Value,
        engine: &Engine,
    ) -> Result<Attempt> {
        let earlier = Part::Unjudged
            .attempt(self.folder, id)?
            .or(Part::Attempt.attempt(self.folder, id)?);
        let has_acted = |attempt: &Attempt| {
            attempt
                .conduct
                .as_ref()
                .is_some_and(|conduct| !matches!(conduct.ending, Ending::Harness(_)))
        };
        let trajectory_path = Part::Trajectory.path(self.folder, id);
        let acted = match earlier.filter(has_acted) {
            Some(acted) => acted,
            None => {
                let (acted, effort) = thinker
                    .act(examiner, instance, id.clone(), run, engine)
                    .await?;
                let atif = trajectory::to_atif(
                    &effort.trajectory,
                    thinker.name(),
                    &thinker.model.settings.name,
                    effort.tokens,
                );
                store::write(&trajectory_path, store::to_pretty_json(&atif))?;
                if !effort.native_trajectory.is_empty() {
                    store::write(
                        &Part::NativeTrajectory.path(self.folder, id),
                        &effort.native_trajectory,
                    )?;
                }
                store::write(
                    &Part::Unjudged.path(self.folder, id),
                    store::to_json(&acted),
                )?;
                acted
            }
        };
        let attempt = Attempt {
            conduct: acted.conduct,
            ..examiner.attempt(instance, &acted.prediction).await?
        };
        let verdict = Verdict::of(instance, &attempt, examiner.lab.project.withheld());
        store::write(
            &trajectory_path,
            store::to_pretty_json(&verdict.added_to(store::read_json(&trajectory_path)?)),
        )?;
        Ok(attempt)
    }

    fn keep(&self, attempt: &Attempt) -> Result<()> {
        let id = attempt.prediction.attempt_id();
        store::write(
            &Part::Attempt.path(self.folder, &id),
            store::to_pretty_json(attempt),
        )?;
        fs_err::remove_file(Part::Unjudged.path(self.folder, &id)).ok();
        Ok(())
    }
}

/// Makes each attempt that the folder has no conclusive one of yet.
pub(crate) async fn run(
    plan: Plan<'_>,
    engine: &Engine,
    conditions: &Conditions,
) -> Result<Answers> {
    let Plan {
        agent,
        dataset,
        selection,
        repeats,
        folder,
    } = plan;
    dataset.require_proofs()?;
    let instances = selection.of(dataset)?;
    let settings = if let Agent::Thinker(thinker) = agent {
        thinker.settings()
    } else {
        Value::Null
    };
    let subject = Subject {
        agent: agent.name(),
        dataset: dataset.instances_sha256()?,
        settings,
    };
    let run = json!(subject);
    let _claim = record::begin(folder, subject, dataset, selection, repeats)?;
    let (earlier, flag_all) = (
        read_run(folder, dataset)?.0.attempts,
        score::flag_all(&selection.on(Shard::WHOLE).of(dataset)?),
    );
    let projects =
        dataset::by_repo(instances.iter().copied())
            .into_iter()
            .map(async |(repo, instances)| {
                let owed = instances.iter().flat_map(|instance| {
                    (0..repeats).map(|repeat| (*instance, (instance.id.clone(), repeat)))
                });
                let open: Vec<_> = owed
                    .filter(|(_, id)| {
                        earlier
                            .get(id)
                            .is_none_or(|attempt| attempt.trouble().is_some())
                    })
                    .collect();
                if open.is_empty() {
                    return Ok(());
                }
                let task = Task::new(repo);
                task.stage(format_args!("attempts by {}", agent.name()), open.len());
                let project = dataset.project(repo, engine).await?;
                let examiner = Examiner::new(dataset, &project, engine, conditions).await?;
                let attempts = open.iter().map(async |(instance, id)| {
                    let attempt = match agent {
                        Agent::Baseline(baseline) => {
                            examiner
                                .attempt(
                                    instance,
                                    &Prediction {
                                        repeat: id.1,
                                        ..baseline.predict(instance, &project, &flag_all)
                                    },
                                )
                                .await?
                        }
                        Agent::Thinker(thinker) => {
                            plan.think(thinker, &examiner, instance, id, &run, engine)
                                .await?
                        }
                    };
                    task.advance();
                    plan.keep(&attempt)
                });
                stream::iter(attempts)
                    .buffer_unordered(engine.projects_at_once())
                    .try_collect::<()>()
                    .await
            });
    stream::iter(projects)
        .buffer_unordered(engine.projects_at_once())
        .try_collect::<()>()
        .await?;
    let (answers, _) = read_run(folder, dataset)?;
    store::write(
        &folder.join(record::PREDICTIONS),
        store::to_json_lines(answers.attempts.values().map(|attempt| &attempt.prediction)),
    )?;
    Ok(answers)
}
