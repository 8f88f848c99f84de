//! Runs for one project: keyed by content, resumed from snapshots, retried after trouble.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use tokio::sync::OnceCell;

use super::results::Results;
use super::retry::{Patience, retry};
use super::trial::{Instruction, Origin, Paused, Trial, Work};
use super::{Outcome, Reuse, Run, RunCounter, Stage};
use crate::Result;
use crate::fault::{Edit, Fault, Step, Variant};
use crate::project::recipe::Project;
use crate::sandbox::{Hosts, Image, Limits, Policy, Sandbox, Trouble};
use crate::storage::digest;
use crate::storage::keyed_lock::KeyedLock;

/// Which package hosts a run may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reach {
    /// Those that the working recipe used, so that no proof rests on another.
    RecipeHosts,
    /// All of the image's, since an agent may well go another way.
    ImageHosts,
}

/// Changes whenever the same commands could run differently, which retires all cached runs.
const SEMANTICS: u32 = 2;

/// What the user chose for every lab of an invocation.
#[derive(Default)]
pub(crate) struct Conditions {
    pub reuse: Reuse,

    /// In place of each recipe's own time limit.
    pub seconds: Option<u32>,
    pub counter: RunCounter,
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
    /// Those of the recipe's hosts that may be reached.
    hosts: BTreeSet<String>,
    /// What the user has allowed besides, for every run.
    extra_hosts: BTreeSet<String>,
    pub(super) limits: Limits,
    pub(super) conditions: &'a Conditions,
    pub(super) results: Results,
    pub(super) locks: KeyedLock,
    pub(super) root_key: String,
    /// The hosts that the working recipe used, once that is known.
    pub(super) used_hosts: OnceLock<BTreeSet<String>>,
    /// The working recipe's first run, and after how many steps its repeat was resumed.
    pub(super) baseline: OnceLock<(Run, Vec<usize>)>,
    pub(super) snapshots_checked: OnceCell<()>,
    /// Lines that the working recipe's check prints.
    pub(super) signs: OnceLock<Vec<String>>,
    /// Whether the working recipe passes when this process runs it.
    pub(super) works_now: OnceCell<bool>,
}

impl<'a> Lab<'a> {
    /// For a recipe of the user's own, whose hosts are all open.
    pub fn new(
        sandbox: &'a Sandbox,
        project: &'a Project,
        image: Image,
        conditions: &'a Conditions,
    ) -> Self {
        Self::with_hosts(
            sandbox,
            project,
            image,
            project.recipe.hosts.clone(),
            conditions,
        )
    }

    pub fn with_hosts(
        sandbox: &'a Sandbox,
        project: &'a Project,
        image: Image,
        hosts: BTreeSet<String>,
        conditions: &'a Conditions,
    ) -> Self {
        let recipe = &project.recipe;
        let extra_hosts = &sandbox.settings.allowed_hosts - &hosts;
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
        let gate = (&image.hosts, &hosts, &extra_hosts, project.withheld());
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
            hosts,
            extra_hosts,
            limits,
            conditions,
            locks: KeyedLock::default(),
            used_hosts: OnceLock::new(),
            baseline: OnceLock::new(),
            snapshots_checked: OnceCell::new(),
            signs: OnceLock::new(),
            works_now: OnceCell::new(),
        }
    }

    /// From now on, runs get only these of the image's package hosts.
    pub(super) fn confine_to(&self, hosts: &BTreeSet<String>) {
        self.used_hosts.get_or_init(|| hosts.clone());
    }

    pub(super) fn policy(&self, reach: Reach) -> Policy {
        let known = &self.image.hosts | &self.hosts;
        let used = self
            .used_hosts
            .get()
            .filter(|_| reach == Reach::RecipeHosts)
            .map_or_else(|| known.clone(), |used| used & &known);
        let allowed = &used | &self.extra_hosts;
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
                invented: step.invented.clone(),
                ..self.project.recipe.fill(step.text()).into()
            })
            .collect()
    }

    /// The key of the state before the first step, after each step, and after the check.
    pub(super) fn keys(&self, steps: &[Instruction]) -> Vec<String> {
        let mut keys = vec![self.root_key.clone()];
        for step in steps {
            keys.push(digest::of_value(&(keys.last(), step)));
        }
        keys.push(digest::of_value(&(keys.last(), &self.project.recipe.check)));
        keys
    }

    /// Looks the run up under any of its prefixes, and else has it `executed` and stores it.
    pub(super) async fn cached(
        &self,
        steps: &[Instruction],
        round: Round,
        executed: impl AsyncFnOnce(&[String]) -> Result<Run>,
    ) -> Result<Run> {
        let keys = self.keys(steps);
        let whole = round.key(&keys[steps.len() + 1]);
        let _lock = self.locks.lock(whole.clone()).await;
        let known = || {
            keys[1..]
                .iter()
                .find_map(|key| self.results.get(&round.key(key)))
        };
        // Looked up again after the wait, in which another run may have failed inside this prefix.
        let _slot = match known() {
            Some(_) => None,
            None => Some(self.sandbox.container_slot().await),
        };
        if let Some(run) = known() {
            self.conditions
                .counter
                .count(&self.project.name, steps, &run, false)?;
            return Ok(run);
        }
        let run = executed(&keys).await?;
        self.conditions
            .counter
            .count(&self.project.name, steps, &run, true)?;
        let key = match run.failed_at() {
            Some(Stage::Step(number)) => round.key(&keys[number]),
            _ if run.trouble().is_none() => whole,
            _ => return Ok(run),
        };
        let original = self.keys(&self.original());
        if original.iter().any(|own| round.key(own) == key) {
            // The working recipe's failure may not last, and would be every later run's that begins alike.
            if !run.passed() {
                return Ok(run);
            }
            self.works_now.set(true).ok();
        }
        // Of two that failed inside one prefix the first stays, so that a regeneration gives the same proofs.
        match self.results.get(&key) {
            Some(first) => Ok(first),
            None => self.results.put(key, &run).map(|()| run),
        }
    }

    pub(super) fn original(&self) -> Vec<Instruction> {
        self.instructions(&Variant::original(&self.project.procedure).steps)
    }

    /// Whether the proven recipe went through the very same commands, up to and with `stage`.
    pub(super) fn is_known_to_pass(&self, stage: Stage, keys: &[String]) -> bool {
        (self.baseline.get().is_some() || self.signs.get().is_some())
            && match stage {
                Stage::Step(number) => keys.get(number) == self.keys(&self.original()).get(number),
                Stage::Start | Stage::Prerequisites => true,
                Stage::Check => false,
            }
    }

    pub(super) async fn persist(
        &self,
        trial: &Trial<'_>,
        keys: &[String],
        round: Round,
    ) -> (Run, Option<Paused>) {
        let (run, paused) = retry(Patience::Proof, async || {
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
            (run, paused)
        })
        .await;
        let skipped = run.resumed_after.first().map_or(0, |after| *after);
        self.conditions.counter.time(
            keys.iter().skip(skipped + 1).map(|key| round.key(key)),
            &run,
        );
        (run, paused)
    }

    pub(super) fn fresh<'t>(&'t self, steps: &'t [Instruction]) -> Trial<'t> {
        let origin = Origin::Fresh {
            document: self.project.procedure.document().text(),
        };
        Trial {
            origin,
            work: Work::Steps(steps),
            policy: self.policy(Reach::RecipeHosts),
            pauses: &[],
            image: None,
        }
    }

    /// Runs `steps` and the check beside the original document, from the latest snapshot that fits.
    pub async fn run(&self, steps: &[Step], round: Round) -> Result<Run> {
        self.run_instructions(&self.instructions(steps), round)
            .await
    }

    /// As [`Lab::run`], for steps with these faults in them. A model's command could ask for a
    /// name in ways that reading it does not show, so it gets only the working recipe's packages.
    pub async fn run_with(&self, faults: &[&Fault], steps: &[Step], round: Round) -> Result<Run> {
        let mut instructions = self.instructions(steps);
        let by_models = faults.iter().filter(|fault| fault.model.is_some());
        let first_edit = by_models
            .flat_map(|fault| &fault.edits)
            .map(Edit::step)
            .min();
        if let Some(at) =
            first_edit.and_then(|edited| steps.iter().position(|step| step.place.step() >= edited))
        {
            let used = self
                .baseline
                .get()
                .map(|(first, _)| first.traffic.packages.clone());
            instructions[at].vouched = Some(
                &used.unwrap_or_default() | &self.project.checkout.facts.metadata.dependencies,
            );
        }
        self.run_instructions(&instructions, round).await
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
}
