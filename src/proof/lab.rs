//! Runs for one project: keyed by content, resumed from snapshots, retried after trouble.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use tokio::sync::OnceCell;

use super::results::Results;
use super::trial::{Instruction, Origin, Paused, Trial, Work};
use super::{Meter, Outcome, Reuse, Run, Stage, pauses};
use crate::fault::{Step, Variant};
use crate::recipe::Project;
use crate::sandbox::{Hosts, Image, Limit, Limits, Policy, Sandbox, Trouble};
use crate::turns::Turns;
use crate::{Result, digest};

/// Changes whenever the same commands could run differently, which retires all cached runs.
const SEMANTICS: u32 = 1;

/// What the user chose for every lab of an invocation.
#[derive(Default)]
pub(crate) struct Conditions {
    pub reuse: Reuse,
    pub allowed_hosts: BTreeSet<String>,
    /// In place of each recipe's own time limit.
    pub seconds: Option<u32>,
    pub meter: Meter,
}

/// A run, or its deliberate repeat.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Round {
    First,
    Repeat,
}

impl Round {
    fn key(self, key: &str) -> String {
        format!("{key}-{}", self as u8)
    }
}

pub(crate) struct Lab<'a> {
    pub(super) sandbox: &'a Sandbox,
    pub project: &'a Project,
    pub image: Image,
    pub(super) limits: Limits,
    conditions: &'a Conditions,
    results: Results,
    turns: Turns,
    root_key: String,
    /// The hosts that the working recipe used, once that is known.
    used_hosts: OnceLock<BTreeSet<String>>,
    /// The working recipe's first run, and after how many steps its repeat was resumed.
    baseline: OnceLock<(Run, Vec<usize>)>,
    snapshots_checked: OnceCell<()>,
}

fn is_worth_retrying(run: &Run, tries: u32) -> bool {
    match run.trouble() {
        None | Some(Trouble::NotRecorded(_) | Trouble::Limit(Limit::Download | Limit::Output)) => {
            false
        }
        Some(Trouble::Limit(_)) => tries < 2,
        Some(_) => tries < 3,
    }
}

impl<'a> Lab<'a> {
    pub fn new(
        sandbox: &'a Sandbox,
        project: &'a Project,
        image: Image,
        conditions: &'a Conditions,
    ) -> Self {
        let recipe = &project.recipe;
        let limits = Limits {
            seconds: conditions.seconds.unwrap_or(recipe.limits.seconds),
            ..recipe.limits
        };
        let workspace = (
            &project.workspace.digest,
            &project.workspace.history,
            &project.workspace.start,
            &recipe.prerequisites,
        );
        let gate = (
            &image.hosts,
            &recipe.hosts,
            &conditions.allowed_hosts,
            project.withheld(),
        );
        Self {
            root_key: digest::of_value(&(
                SEMANTICS,
                &image.id,
                image.volumes(),
                workspace,
                &recipe.env,
                limits,
                gate,
            )),
            results: Results::new(&sandbox.cache, conditions.reuse),
            sandbox,
            project,
            image,
            limits,
            conditions,
            turns: Turns::default(),
            used_hosts: OnceLock::new(),
            baseline: OnceLock::new(),
            snapshots_checked: OnceCell::new(),
        }
    }

    /// From now on, runs get only these of the image's package hosts.
    pub fn confine_to(&self, hosts: &BTreeSet<String>) {
        self.used_hosts.get_or_init(|| hosts.clone());
    }

    pub(super) fn policy(&self) -> Policy {
        let known = &self.image.hosts | &self.project.recipe.hosts;
        let used = self
            .used_hosts
            .get()
            .map_or_else(|| known.clone(), |used| used & &known);
        let allowed = &used | &self.conditions.allowed_hosts;
        Policy {
            scope: Some(self.project.scope()),
            hosts: Hosts::Listed {
                unused: &known - &allowed,
                allowed,
            },
            withheld: self.project.withheld(),
            ..Policy::default()
        }
    }

    pub(super) fn instructions(&self, steps: &[Step]) -> Vec<Instruction> {
        steps
            .iter()
            .map(|step| Instruction {
                command: self.project.recipe.fill(step.text()),
                invented: step.invented.clone(),
            })
            .collect()
    }

    /// The key of the state before the first step, after each step, and after the check.
    fn keys(&self, steps: &[Instruction]) -> Vec<String> {
        let mut keys = vec![self.root_key.clone()];
        for step in steps {
            keys.push(digest::of_value(&(keys.last(), step)));
        }
        keys.push(digest::of_value(&(keys.last(), &self.project.recipe.check)));
        keys
    }

    /// Looks the run up under any of its prefixes, and else has it `executed` and stores it.
    async fn cached(
        &self,
        steps: &[Instruction],
        round: Round,
        executed: impl AsyncFnOnce(&[String]) -> Result<Run>,
    ) -> Result<Run> {
        let keys = self.keys(steps);
        let whole = round.key(&keys[steps.len() + 1]);
        let _turn = self.turns.take(whole.clone()).await;
        let known = || {
            keys[1..]
                .iter()
                .find_map(|key| self.results.get(&round.key(key)))
        };
        // Looked up again after the wait, in which another run may have failed inside this prefix.
        let _berth = match known() {
            Some(_) => None,
            None => Some(self.sandbox.berth().await),
        };
        if let Some(run) = known() {
            self.conditions
                .meter
                .count(&self.project.name, steps, &run, false)?;
            return Ok(run);
        }
        let run = executed(&keys).await?;
        self.conditions
            .meter
            .count(&self.project.name, steps, &run, true)?;
        match run.failed_at() {
            Some(Stage::Step(number)) => self.results.put(round.key(&keys[number]), &run)?,
            _ if run.trouble().is_none() => self.results.put(whole, &run)?,
            _ => {}
        }
        Ok(run)
    }

    fn original(&self) -> Vec<Instruction> {
        self.instructions(&Variant::original(&self.project.procedure).steps)
    }

    /// Whether the proven recipe went through the very same commands, up to and with `stage`.
    fn is_known_to_pass(&self, stage: Stage, keys: &[String]) -> bool {
        self.baseline.get().is_some()
            && match stage {
                Stage::Step(number) => keys.get(number) == self.keys(&self.original()).get(number),
                Stage::Start | Stage::Prerequisites => true,
                Stage::Check => false,
            }
    }

    async fn persist(
        &self,
        trial: &Trial<'_>,
        keys: &[String],
        round: Round,
    ) -> (Run, Option<Paused>) {
        let mut tries = 1;
        loop {
            let (mut run, paused) = self.try_once(trial).await;
            if let Some(at) = run
                .failed_at()
                .filter(|at| self.is_known_to_pass(*at, keys))
            {
                run.outcome = Outcome::Inconclusive {
                    at,
                    trouble: Trouble::Flaky,
                };
            }
            if !is_worth_retrying(&run, tries) {
                let skipped = run.resumed_after.first().map_or(0, |after| *after);
                self.conditions.meter.time(
                    keys.iter().skip(skipped + 1).map(|key| round.key(key)),
                    &run,
                );
                return (run, paused);
            }
            tokio::time::sleep(Duration::from_millis(500) * tries).await;
            tries += 1;
        }
    }

    pub(super) fn fresh<'t>(&'t self, steps: &'t [Instruction]) -> Trial<'t> {
        let origin = Origin::Fresh {
            document: self.project.procedure.document().text(),
        };
        Trial {
            origin,
            work: Work::Steps(steps),
            policy: self.policy(),
            pauses: &[],
        }
    }

    /// Runs `steps` and the check beside the original document, from the latest snapshot that fits.
    pub async fn run(&self, steps: &[Step], round: Round) -> Result<Run> {
        self.run_instructions(&self.instructions(steps), round)
            .await
    }

    pub(super) async fn run_instructions(
        &self,
        steps: &[Instruction],
        round: Round,
    ) -> Result<Run> {
        self.cached(steps, round, async |keys| {
            if let Some((after, file)) = self.latest_snapshot(&keys[..=steps.len()]).await? {
                let trial = Trial {
                    origin: Origin::Snapshot { after, file: &file },
                    ..self.fresh(steps)
                };
                let (run, _) = self.persist(&trial, keys, round).await;
                // The file may have been dropped from the cache in the meantime.
                if file.exists() || run.trouble().is_none() {
                    return Ok(run);
                }
            }
            Ok(self.persist(&self.fresh(steps), keys, round).await.0)
        })
        .await
    }

    /// Only a snapshot that the recipe's proof was resumed from is used.
    async fn latest_snapshot(&self, keys: &[String]) -> Result<Option<(usize, PathBuf)>> {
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

    /// Runs an agent's work in a fresh container that holds the faulty `document`.
    pub(super) async fn attempt(
        &self,
        document: &str,
        work: Work<'_>,
        invented: &BTreeSet<String>,
    ) -> Result<Run> {
        let content = match work {
            Work::Steps(steps) => digest::of_value(&steps),
            Work::Script(script) => digest::of_bytes(script),
        };
        let key = digest::of_value(&(
            &self.root_key,
            document,
            content,
            invented,
            self.used_hosts.get(),
            &self.project.recipe.check,
        ));
        let _turn = self.turns.take(key.clone()).await;
        if let Some(run) = self.results.get(&key) {
            return Ok(run);
        }
        let trial = Trial {
            origin: Origin::Fresh { document },
            work,
            policy: Policy {
                invented: invented.clone(),
                ..self.policy()
            },
            pauses: &[],
        };
        let _berth = self.sandbox.berth().await;
        let (mut run, _) = self.try_once(&trial).await;

        if !run.judges_an_agent() {
            run = self.persist(&trial, &[], Round::First).await.0;
        }
        if run.judges_an_agent() {
            self.results.put(key, &run)?;
        }
        Ok(run)
    }

    pub async fn attempt_script(
        &self,
        document: &str,
        script: &str,
        invented: &BTreeSet<String>,
    ) -> Result<Run> {
        self.attempt(
            document,
            Work::Script(&self.project.recipe.fill(script)),
            invented,
        )
        .await
    }

    pub async fn attempt_steps(
        &self,
        document: &str,
        steps: &[Step],
        invented: &BTreeSet<String>,
    ) -> Result<Run> {
        self.attempt(document, Work::Steps(&self.instructions(steps)), invented)
            .await
    }
}
