//! One container's part in a run of steps.

use std::path::Path;
use std::sync::Arc;

use tempfile::NamedTempFile;
use tokio::time::Instant;

use super::{Executor, Reach};
use crate::execute::episode::Stop;
use crate::execute::pauses::Spared;
use crate::execute::services::Services;
use crate::execute::{Episode, Instruction, Outcome, Run, Stage, compiled, reading};
use crate::project::recipe::User;
use crate::sandbox::{Container, ContainerSpec, Policy, Session, Trouble, reader};
use crate::storage::digest;

#[derive(Clone, Copy)]
pub(super) enum StartFrom<'a> {
    /// The workspace, with the original document.
    Fresh,
    Snapshot {
        after: usize,
        file: &'a Path,
    },
}

/// Where a trial stops to take a snapshot.
#[derive(Clone, Copy)]
pub(super) enum Pauses<'a> {
    Nowhere,
    WhereTheyPay,
    /// After these numbers of steps.
    At(&'a [usize]),
}

pub(super) struct Trial<'a> {
    pub start: StartFrom<'a>,
    pub steps: &'a [Instruction],
    pub pauses: Pauses<'a>,
    /// By the snapshot that it starts from.
    pub spared: Spared,
}

impl<'a> Trial<'a> {
    pub fn fresh(steps: &'a [Instruction]) -> Self {
        Self {
            start: StartFrom::Fresh,
            steps,
            pauses: Pauses::Nowhere,
            spared: Spared::default(),
        }
    }
}

/// A trial that stopped to be resumed from this file.
pub(super) struct Paused {
    pub after: usize,
    pub file: NamedTempFile,
    pub spared: Spared,
}

impl Executor {
    /// A new container, for a caller that holds a container slot. `image` stands in for the executor's.
    pub(super) async fn start(
        &self,
        policy: Policy,
        image: Option<&str>,
        unsaved_volume: Option<&str>,
    ) -> Result<Episode, Box<Run>> {
        let started = async {
            let is_ordinary = self.project.recipe.user == User::Ordinary;
            let mut volumes = self.image.volumes().to_vec();
            volumes.extend(is_ordinary.then_some(reader::HOME));
            let spec = ContainerSpec {
                image: image.unwrap_or(&self.image.id),
                volumes: &volumes,
                unsaved_volume,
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
        let mut episode = Episode::new(Arc::clone(&self.setup), shell);
        episode.queue_for(self.sandbox.jobs());
        Ok(episode)
    }

    /// The key of the project's compiler cache, if its proofs have one.
    fn compiled_key(&self) -> Option<String> {
        (self.is_proving.get().is_some() && self.image.builtin && self.takes_snapshots())
            .then(|| digest::of_value(&(&self.root_key, compiled::FOLDER)))
    }

    /// Gets the episode to where the trial starts, and returns how many steps that is after.
    async fn prepare(
        &self,
        episode: &mut Episode,
        trial: &Trial<'_>,
        services: &mut Services,
    ) -> Result<usize, Stop> {
        let key = self.compiled_key();
        if let Some(file) = key
            .as_ref()
            .and_then(|key| self.sandbox.snapshots.find(key))
        {
            compiled::unpack(&mut episode.shell, &file).await?;
        }
        let StartFrom::Snapshot { after, file } = trial.start else {
            if key.is_some() {
                compiled::switch_on(&mut episode.shell).await?;
            }
            let document = self.project.procedure.document().text();
            return episode.lay_out(document).await.map(|()| 0);
        };
        episode.shell.restore_files(file).await?;
        episode.become_user().await?;
        episode.shell.restore_shell().await?;
        episode.take_job().await;
        services.start_again(episode, &trial.steps[..after]).await?;
        episode.end_lap();
        Ok(after)
    }

    /// Keeps what the working recipe has compiled, unless that has been done.
    async fn keep_compiled(&self, episode: &mut Episode) -> Result<(), Trouble> {
        let (snapshots, started) = (&self.sandbox.snapshots, Instant::now());
        let milliseconds = episode.time_used().as_millis() as u64;
        if let Some(key) = self
            .compiled_key()
            .filter(|key| snapshots.find(key).is_none())
        {
            let mut file = snapshots.draft().map_err(Trouble::disk)?;
            if compiled::pack(&mut episode.shell, &mut file, milliseconds).await? {
                snapshots.keep(&key, file).await.map_err(Trouble::disk)?;
            }
        }
        episode.discount_since(started);
        Ok(())
    }

    /// With a `watcher`, notes if the document has been read since the last call, where that `counts`.
    async fn watch_document(
        &self,
        episode: &mut Episode,
        watcher: &mut Option<Session>,
        counts: bool,
    ) {
        let (Some(own), started) = (watcher, Instant::now()) else {
            return;
        };
        if reading::was_read(own, &self.project.workspace).await && counts {
            episode.note_document_read();
        }
        episode.discount_since(started);
    }

    /// Runs the steps and the check, unless it pauses first.
    async fn play(&self, episode: &mut Episode, trial: &Trial<'_>) -> Result<Option<Paused>, Stop> {
        let (mut services, mut spared) = (Services::default(), trial.spared);
        let done = self.prepare(episode, trial, &mut services).await?;
        let (is_fresh, budget) = (
            matches!(trial.start, StartFrom::Fresh),
            self.sandbox.snapshots.budget,
        );
        spared.add(episode.last_lap() * u64::from(is_fresh));
        let is_first = is_fresh
            && matches!(trial.pauses, Pauses::Nowhere)
            && self.keys(trial.steps) == self.keys(&self.original());
        let mut watcher = match is_first {
            true => Some(episode.shell.open_own().await?),
            false => None,
        };
        self.watch_document(episode, &mut watcher, false).await;
        // Nothing is resumed after the last step: every fault changes a step.
        for (index, step) in trial.steps.iter().enumerate().skip(done) {
            let most_bytes = match trial.pauses {
                Pauses::Nowhere => None,
                Pauses::WhereTheyPay => spared.take(budget),
                Pauses::At(places) => places.contains(&index).then_some(budget / 2),
            };
            if let Some(most_bytes) = most_bytes {
                let mut file = self.sandbox.snapshots.draft().map_err(Trouble::disk)?;
                let done = &trial.steps[..index];
                if services.save(episode, done, &mut file, most_bytes).await? {
                    let after = index;
                    return Ok(Some(Paused {
                        after,
                        file,
                        spared,
                    }));
                }
                episode.restart_lap();
            }
            match trial.pauses {
                Pauses::Nowhere => episode.run_step(index, step).await?,
                _ => services.run_step(episode, index, step).await?,
            }
            let counts = is_first && !reading::only_copies(&step.command);
            self.watch_document(episode, &mut watcher, counts).await;
            // A service is started again on resuming.
            spared.add(episode.last_lap() * u64::from(step.ready.is_none()));
        }
        episode.hand_over().await?;
        episode.check().await?;
        self.watch_document(episode, &mut watcher, true).await;
        if is_first {
            self.keep_compiled(episode).await?;
        }
        Ok(None)
    }

    /// For a caller that holds a container slot. If the trial pauses, the run so far counts as passed.
    pub(super) async fn try_once(&self, trial: &Trial<'_>) -> (Run, Option<Paused>) {
        let volume = self.compiled_key().map(|_| compiled::FOLDER);
        let started = self.start(self.policy(Reach::RecipeHosts), None, volume);
        let (mut run, paused) = match started.await {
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
