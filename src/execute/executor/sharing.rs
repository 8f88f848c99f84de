//! An answer's run that takes over from, or leaves a snapshot for, others that begin alike.
//!
//! Only a pass counts by itself. Whatever fails here is run again from the start, in one shell.

use std::collections::VecDeque;
use std::path::PathBuf;

use tokio::sync::OwnedMutexGuard;

use super::{AgentContainer, Executor};
use crate::execute::answer::Answer;
use crate::execute::episode::{Cut, Judged, Stop};
use crate::execute::pauses::Spared;
use crate::execute::{Episode, Run};
use crate::sandbox::Trouble;

/// What one run takes from others, and does for them.
#[derive(Default)]
pub(super) struct Plan {
    /// After how many commands, and from which file.
    resume: Option<(usize, PathBuf)>,
    /// The forks that lie ahead. Whoever else comes by one waits for its lock.
    stops: VecDeque<(usize, OwnedMutexGuard<()>)>,
}

/// What came of following a plan.
pub(super) enum Shared {
    Judged(Judged),
    /// It failed within this many of the first commands.
    FailedWithin(usize, Run),
    /// The answer has to be run whole.
    Undecided,
}

impl Executor {
    /// A failure on record within the answer's first commands.
    pub(super) fn known_failure(&self, answer: &Answer<'_>) -> Option<Run> {
        let mut keys = answer.keys[1..=answer.last_cut].iter();
        keys.find_map(|key| self.results.get(key))
    }

    /// Waits for the runs that are on their way to a fork of this answer's.
    pub(super) async fn plan(&self, answer: &Answer<'_>) -> Plan {
        let mut plan = Plan::default();
        if !self.takes_snapshots() {
            return plan;
        }
        // In the order of the commands, so that no two runs wait for each other.
        for done in 1..=answer.last_cut {
            let key = &answer.keys[done];
            let lock = match self.forks.is_open(key) {
                true => Some(self.locks.lock(key.clone()).await),
                false => None,
            };
            if self.sandbox.snapshots.has(key) {
                plan.stops.clear();
            } else if let Some(lock) = lock.filter(|_| self.forks.is_open(key)) {
                plan.stops.push_back((done, lock));
            }
        }
        let before = plan.stops.front().map_or(answer.last_cut, |(at, _)| *at);
        let find = |done: usize| Some((done, self.sandbox.snapshots.find(&answer.keys[done])?));
        plan.resume = (1..=before).rev().find_map(find);
        plan
    }

    /// Lets those go on alone who wait at the plan's forks.
    pub(super) fn give_up(&self, answer: &Answer<'_>, plan: &mut Plan) {
        for (done, _) in plan.stops.drain(..) {
            self.forks.settle(&answer.keys[done]);
        }
    }

    /// Keeps a snapshot under `key`, if that pays.
    async fn leave_snapshot(
        &self,
        episode: &mut Episode,
        key: &str,
        spared: &mut Spared,
    ) -> Result<(), Trouble> {
        let snapshots = &self.sandbox.snapshots;
        spared.add((episode.time_used().as_millis() as u64).saturating_sub(spared.total()));
        if let Some(most_bytes) = spared.take(snapshots.budget) {
            let mut file = snapshots.draft().map_err(Trouble::disk)?;
            if episode.save(&mut file, most_bytes).await? {
                snapshots.keep(key, file).await.map_err(Trouble::disk)?;
            }
        }
        Ok(())
    }

    /// Runs the work, up to the check or an unsafe cut. A stop leaves the plan once it has been reached.
    async fn follow(
        &self,
        episode: &mut Episode,
        document: &str,
        answer: &Answer<'_>,
        plan: &mut Plan,
    ) -> Result<Cut, Stop> {
        let first_stop = plan.stops.front().map(|(at, _)| *at);
        let (mut done, mut spared) = (0, Spared::default());
        let first = plan.resume.as_ref().map(|(at, _)| *at).or(first_stop);
        // What other instances' answers go on from has no instance's document.
        let mut lacks_steps = first.is_some_and(|at| at <= answer.plain);
        match &plan.resume {
            Some((at, file)) => {
                episode.resume(answer, *at, file).await?;
                (done, spared) = (*at, Spared::after(episode.time_used().as_millis() as u64));
            }
            None if lacks_steps => {
                let document = self.project.procedure.without_steps();
                episode.lay_out(&document).await?;
            }
            None => episode.lay_out(document).await?,
        }
        loop {
            let stop = plan.stops.front().map(|(at, _)| *at);
            if lacks_steps && stop.is_none_or(|at| at > answer.plain) {
                episode.amend(document).await?;
                lacks_steps = false;
            }
            episode.take_job().await;
            let Some(stop) = stop else {
                episode.run_rest(answer, done).await?;
                return Ok(Cut::Clean);
            };
            let cut = episode.run_stretch(answer, done..stop).await?;
            if cut == Cut::Unsafe || !episode.is_idle().await? {
                return Ok(Cut::Unsafe);
            }
            let key = &answer.keys[stop];
            self.leave_snapshot(episode, key, &mut spared).await?;
            self.forks.settle(key);
            plan.stops.pop_front();
            done = stop;
        }
    }

    /// For a caller that holds a container slot.
    pub(super) async fn try_shared(
        &self,
        container: &AgentContainer<'_>,
        answer: &Answer<'_>,
        plan: &mut Plan,
    ) -> Shared {
        if plan.resume.is_none() && plan.stops.is_empty() {
            return Shared::Undecided;
        }
        let Ok(mut episode) = self.start_for_agent(container).await else {
            return Shared::Undecided;
        };
        let ended = match self
            .follow(&mut episode, container.document, answer, plan)
            .await
        {
            Ok(Cut::Unsafe) => return Shared::Undecided,
            Ok(Cut::Clean) => episode.check_for_fakes(self.evidence()).await,
            Err(stop) => Err(stop),
        };
        let judged = episode.judged(ended);
        match plan.stops.front() {
            _ if judged.run.trouble().is_some() || !judged.run.judges_an_agent() => {
                tracing::debug!(outcome = ?judged.run.outcome, "an answer is run whole");
                Shared::Undecided
            }
            Some((at, _)) if judged.run.failed_step().is_some() => {
                Shared::FailedWithin(*at, judged.run)
            }
            _ => Shared::Judged(judged),
        }
    }

    /// Runs the first `count` commands as the whole answer would, and returns their failure.
    pub(super) async fn failure_within(
        &self,
        container: &AgentContainer<'_>,
        answer: &Answer<'_>,
        count: usize,
    ) -> Option<Run> {
        let mut episode = self.start_for_agent(container).await.ok()?;
        let ended = async {
            episode.lay_out(container.document).await?;
            episode.run_stretch(answer, 0..count).await
        };
        let ended = ended.await.map(drop);
        Some(episode.finish(ended)).filter(|run| run.failed_step().is_some())
    }
}
