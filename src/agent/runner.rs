//! Has an agent attempt instances and judges each answer, going on where an earlier run stopped.

use std::path::Path;

use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};

use super::record::{self, Part, Subject};
use super::{Agent, Thinker, read_run};
use crate::answer::{AttemptId, Prediction};
use crate::dataset::{self, Dataset, Instance, Selection, Shard};
use crate::progress::Task;
use crate::proof::Conditions;
use crate::sandbox::Engine;
use crate::score::{self, Answers, Attempt, Examiner};
use crate::trajectory::{self, Ending, Verdict};
use crate::{Result, store};

pub(crate) struct Plan<'a> {
    pub agent: &'a Agent,
    pub dataset: &'a Dataset,
    pub selection: &'a Selection,
    pub repeats: usize,
    pub folder: &'a Path,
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
