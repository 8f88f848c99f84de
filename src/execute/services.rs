//! The services that steps start. A snapshot holds no process, so they are stopped for one, and
//! started again after it.

use std::collections::BTreeSet;

use tempfile::NamedTempFile;

use super::episode::Stop;
use super::{Episode, Instruction};
use crate::project::recipe::commands::awaiting;
use crate::sandbox::{Process, Session, Shell, saved_shell};
use crate::text::shell::quote;

/// How long a probe gets to show that its service is still there.
const PROBE_SECONDS: u32 = 5;

/// Those of `steps` that start a service: the name of the shell state from before each, its command and its probe.
fn among(steps: &[Instruction]) -> impl Iterator<Item = (String, &str, &str)> {
    steps.iter().enumerate().filter_map(|(index, step)| {
        Some((state_name(index), &*step.command, step.ready.as_deref()?))
    })
}

fn state_name(index: usize) -> String {
    format!("service-{index}")
}

/// Runs `command` in a new shell that has a saved state, if that is still there.
fn in_state(name: &str, command: &str) -> String {
    let file = saved_shell(name);
    let script = format!("source {file}\neval {}", quote(command));
    format!("[[ ! -e {file} ]] || \"$BASH\" -c {}", quote(&script))
}

/// What one container's services have running.
#[derive(Default)]
pub(super) struct Services {
    /// Not only the topmost: what started a daemon may end later. All others descend from these.
    processes: BTreeSet<u32>,
}

impl Services {
    /// Notes as theirs whatever has been started since `before`.
    async fn claim(&mut self, own: &mut Session, before: &[Process]) -> Result<(), Stop> {
        let ids = |all: &[Process]| BTreeSet::from_iter(all.iter().map(|process| process.id));
        let now = ids(&own.strays().await?);
        self.processes.extend(&now - &ids(before));
        Ok(())
    }

    /// Runs a step, so that any service that it starts can be started again.
    pub async fn run_step(
        &mut self,
        episode: &mut Episode,
        index: usize,
        step: &Instruction,
    ) -> Result<(), Stop> {
        if step.ready.is_none() || !episode.shell.save_shell(&state_name(index)).await? {
            return episode.run_step(index, step).await;
        }
        let mut own = episode.shell.open_own().await?;
        let before = own.strays().await?;
        episode.run_step(index, step).await?;
        self.claim(&mut own, &before).await
    }

    /// Starts the services of the steps that are `done`, each in the folder and variables that it first had.
    pub async fn start_again(
        &mut self,
        episode: &mut Episode,
        done: &[Instruction],
    ) -> Result<(), Stop> {
        if among(done).next().is_none() {
            return Ok(());
        }
        for (state, command, _) in among(done) {
            episode.require(&in_state(&state, command)).await?;
        }
        self.claim(&mut episode.shell.open_own().await?, &[]).await
    }

    /// Takes a snapshot after the steps that are `done`. If there can be none, the services are up afterwards.
    pub async fn save(
        &mut self,
        episode: &mut Episode,
        done: &[Instruction],
        file: &mut NamedTempFile,
        most_bytes: u64,
    ) -> Result<bool, Stop> {
        let mut own = episode.shell.open_own().await?;
        let running = Process::roots(&own.strays().await?);
        if !running.is_subset(&self.processes) {
            tracing::debug!("no snapshot: no step says how to start a running process again");
            return Ok(false);
        }
        for (state, _, ready) in among(done) {
            // One that a later step has stopped stays so.
            let is_up = in_state(&state, &awaiting(ready, PROBE_SECONDS));
            let forget = format!("{is_up} || command -p rm {}", saved_shell(&state));
            episode.require(&forget).await?;
        }
        if !running.is_empty() && !own.end_strays().await? {
            // It would not end for a later snapshot either.
            self.processes.clear();
            for (state, command, ready) in among(done) {
                let revive = format!("{} || {command}", awaiting(ready, PROBE_SECONDS));
                episode.require(&in_state(&state, &revive)).await?;
            }
            return Ok(false);
        }
        let is_saved = episode.shell.save(file, most_bytes).await?;
        if !is_saved {
            self.start_again(episode, done).await?;
        }
        Ok(is_saved)
    }
}
