//! The recipe's own runs, and the snapshots that they leave for all others.

use std::path::PathBuf;

use super::trial::{Instruction, Origin, Paused, Trial};
use super::{Lab, Reuse, Round, Run, pauses};
use crate::{Result, progress};

impl Lab<'_> {
    /// Only a snapshot that the recipe's proof was resumed from is used.
    pub(super) async fn latest_snapshot(
        &self,
        keys: &[String],
    ) -> Result<Option<(usize, PathBuf)>> {
        let Some((first, proven)) = self.baseline.get() else {
            return Ok(None);
        };
        let original = self.original();
        let original_keys = self.keys(&original);
        let fitting: Vec<usize> = proven
            .iter()
            .copied()
            .filter(|after| keys.get(*after) == original_keys.get(*after))
            .collect();
        let find = |after: &usize| Some((*after, self.sandbox.snapshots.find(&keys[*after])?));
        if fitting.last().is_some_and(|after| find(after).is_none()) {
            self.snapshots_checked
                .get_or_try_init(async || {
                    self.relay_race(&original, &original_keys, first)
                        .await
                        .map(drop)
                })
                .await?;
        }
        Ok(fitting.iter().rev().find_map(find))
    }

    /// The recipe's own two runs: one in a single fresh container, and one that is handed from
    /// snapshot to snapshot. The second is left out if the first does not pass.
    pub(super) async fn run_recipe(&self) -> Result<(Run, Option<Run>)> {
        let steps = self.original();
        let first = self.run_instructions(&steps, Round::First).await?;
        if !first.passed() {
            return Ok((first, None));
        }
        if !first.left_running.is_empty() {
            progress::note(format_args!(
                "{}: its steps leave {:?} running until the container is removed",
                self.project.name, first.left_running
            ));
        }
        self.confine_to(&first.traffic.hosts);
        let second = self.cached(&steps, Round::Repeat, async |keys| {
            self.snapshots_checked.set(()).ok();
            self.relay_race(&steps, keys, &first).await
        });
        let second = second.await?;
        self.baseline
            .get_or_init(|| (first.clone(), second.resumed_after.clone()));
        Ok((first, Some(second)))
    }

    /// Runs the recipe in a new container after each snapshot, and keeps those only if it passes.
    async fn relay_race(&self, steps: &[Instruction], keys: &[String], first: &Run) -> Result<Run> {
        let budget = self.sandbox.snapshots.budget;
        let wanted = if self.conditions.reuse == Reuse::Nothing || budget == 0 {
            0
        } else {
            steps.len()
        };
        let pauses = pauses::choose(&first.milliseconds, wanted, budget);
        let mut taken: Vec<Paused> = Vec::new();
        let mut milliseconds = Vec::new();
        let mut run = loop {
            let mut trial = Trial {
                pauses: &pauses,
                ..self.fresh(steps)
            };
            if let Some(Paused { after, file }) = taken.last() {
                trial.origin = Origin::Snapshot {
                    after: *after,
                    file: file.path(),
                };
                trial.pauses = &pauses[pauses.partition_point(|pause| pause.after <= *after)..];
            }
            let (run, paused) = self.persist(&trial, keys, Round::Repeat).await;
            milliseconds.extend(run.milliseconds.iter().skip(usize::from(!taken.is_empty())));
            match paused {
                Some(paused) => taken.push(paused),
                None => break run,
            }
        };
        if !run.passed() && !taken.is_empty() {
            // Something that the steps need did not survive a snapshot, so this recipe has none.
            return Ok(self
                .persist(&self.fresh(steps), keys, Round::Repeat)
                .await
                .0);
        }
        run.milliseconds = milliseconds;
        run.resumed_after = taken.iter().map(|paused| paused.after).collect();
        for Paused { after, file } in taken {
            self.sandbox.snapshots.keep(&keys[after], file)?;
        }
        Ok(run)
    }
}
