//! One container's part in a run of steps.

use std::path::Path;
use std::sync::Arc;

use tempfile::NamedTempFile;

use super::{Executor, Reach};
use crate::execute::episode::Stop;
use crate::execute::pauses::Pause;
use crate::execute::services::Services;
use crate::execute::{Episode, Instruction, Outcome, Run, Stage};
use crate::project::recipe::User;
use crate::sandbox::{Container, ContainerSpec, Policy, Session, Trouble, reader};

#[derive(Clone, Copy)]
pub(super) enum StartFrom<'a> {
    /// The workspace, with the original document.
    Fresh,
    Snapshot {
        after: usize,
        file: &'a Path,
    },
}

pub(super) struct Trial<'a> {
    pub start: StartFrom<'a>,
    pub steps: &'a [Instruction],
    pub pauses: &'a [Pause],
}

impl<'a> Trial<'a> {
    pub fn fresh(steps: &'a [Instruction]) -> Self {
        Self {
            start: StartFrom::Fresh,
            steps,
            pauses: &[],
        }
    }
}

/// A trial that stopped to be resumed from this file.
pub(super) struct Paused {
    pub after: usize,
    pub file: NamedTempFile,
}

impl Executor {
    /// A new container, for a caller that holds a container slot. `image` stands in for the executor's.
    pub(super) async fn start(
        &self,
        policy: Policy,
        image: Option<&str>,
    ) -> Result<Episode, Box<Run>> {
        let started = async {
            let is_ordinary = self.project.recipe.user == User::Ordinary;
            let mut volumes = self.image.volumes().to_vec();
            volumes.extend(is_ordinary.then_some(reader::HOME));
            let spec = ContainerSpec {
                image: image.unwrap_or(&self.image.id),
                volumes: &volumes,
                limits: self.limits,
                policy,
                allows_sudo: is_ordinary,
            };
            Session::open(
                &Container::start(&self.sandbox, spec).await?,
                &self.project.recipe.env,
            )
            .await
        };
        let shell = started.await.map_err(|trouble| {
            self.setup.run_with(Outcome::Inconclusive {
                at: Stage::Start,
                trouble,
            })
        })?;
        let job = self.sandbox.job().await;
        let mut episode = Episode::new(Arc::clone(&self.setup), shell);
        episode.hold(job);
        Ok(episode)
    }

    /// Runs the steps and the check, unless it pauses first.
    async fn play(&self, episode: &mut Episode, trial: &Trial<'_>) -> Result<Option<Paused>, Stop> {
        let mut services = Services::default();
        let done = match trial.start {
            StartFrom::Fresh => episode
                .lay_out(self.project.procedure.document().text())
                .await
                .map(|()| 0)?,
            StartFrom::Snapshot { after, file } => {
                episode.shell.restore_files(file).await?;
                episode.become_user().await?;
                episode.shell.restore_shell().await?;
                services.start_again(episode, &trial.steps[..after]).await?;
                episode.end_lap();
                after
            }
        };
        for (index, step) in trial.steps.iter().enumerate().skip(done) {
            if let Some(pause) = trial.pauses.iter().find(|pause| pause.after == index) {
                let mut file = self.sandbox.snapshots.draft().map_err(Trouble::disk)?;
                let done = &trial.steps[..index];
                if services
                    .save(episode, done, &mut file, pause.most_bytes)
                    .await?
                {
                    return Ok(Some(Paused { after: index, file }));
                }
                episode.restart_lap();
            }
            match trial.pauses.iter().any(|pause| pause.after > index) {
                true => services.run_step(episode, index, step).await?,
                false => episode.run_step(index, step).await?,
            }
        }
        episode.hand_over().await?;
        episode.check().await.map(|()| None)
    }

    /// For a caller that holds a container slot. If the trial pauses, the run so far counts as passed.
    pub(super) async fn try_once(&self, trial: &Trial<'_>) -> (Run, Option<Paused>) {
        let (mut run, paused) = match self.start(self.policy(Reach::RecipeHosts), None).await {
            Err(run) => (*run, None),
            Ok(mut episode) => match self.play(&mut episode, trial).await {
                Ok(Some(paused)) => (episode.into_record(Ok(())), Some(paused)),
                ended => (episode.finish(ended.map(drop)), None),
            },
        };
        if let StartFrom::Snapshot { after, file } = trial.start {
            run.resumed_after.push(after);
            if run.traffic.had_outdated_index {
                self.sandbox.snapshots.discard(file);
            }
        }
        (run, paused)
    }
}
