//! One world's instances: proven faults are put together, given decoys, and proven as a whole.

use std::collections::BTreeSet;

use futures_util::future::try_join_all;

use super::compose::Composer;
use super::inject::decoys;
use super::one_world::WorldGeneration;
use super::prove::{self, Shown};
use crate::Result;
use crate::benchmark::{
    Clues, Combination, Hiding, Instance, Level, Original, Rejected, Rejection, steady_and_brief,
};
use crate::execute::{Outcome, Run};
use crate::fault::{Decoy, Evidence, Fault, Variant, seeded};

/// How often an instance's decoys are drawn before it is given up. Each draw goes without those that did harm.
const MOST_DRAWS: usize = 4;

/// What the runs of one draft showed.
enum Verdict<'a> {
    /// The parts of it that were to fail, up to one that did not.
    Tried(Vec<Shown<'a>>),
    /// Its decoys do not pass. The one with this id does not even pass alone.
    BadDecoys(Option<String>),
    Troubled(Box<Run>),
}

impl WorldGeneration<'_> {
    /// Two edits that each fit may not fit together, as when they empty a block or take away the other's evidence.
    pub fn fit_together(&self, faults: &[&Fault]) -> bool {
        let (whole, procedure) = (
            Combination::new(faults, &[]),
            &self.runs.project().procedure,
        );
        let is_shown = |text: &str| {
            let mut evidence = faults.iter().filter_map(|fault| fault.evidence.as_ref());
            evidence.all(|evidence| !matches!(evidence, Evidence::Document { text: words } if !text.contains(words)))
        };
        whole
            .parts()
            .iter()
            .all(|part| Variant::with(procedure, &part.faults).is_some())
            && Variant::with(procedure, faults).is_some_and(|variant| is_shown(&variant.text))
    }

    /// The run in which `part` did not fail before. Such a set still takes its turn, so that the
    /// other instances are drawn as they were then.
    fn rejected_run(&self, part: &Combination<'_>) -> Option<&Run> {
        let ids = BTreeSet::from_iter(part.faults.iter().map(|fault| &fault.id));
        let is_it = |one: &&Rejected| {
            one.reason.lasts()
                && BTreeSet::from_iter(one.faults.iter().map(|fault| &fault.id)) == ids
        };
        let earlier = self
            .rejected
            .iter()
            .filter(|_| part.decoys.is_empty())
            .find(is_it);
        earlier.map(|one| &one.run)
    }

    /// As a dataset records it.
    async fn run_anew(&self, part: &Combination<'_>) -> Result<Run> {
        let run = prove::run_together(self.runs.executor().await?, part).await?;
        Ok(steady_and_brief(run, &self.proofs.recipe))
    }

    /// The run of some decoys without any fault. It is added to `new_runs` unless it is on record.
    async fn run_decoys(
        &self,
        decoys: &[&Decoy],
        new_runs: &mut Vec<(String, Run)>,
    ) -> Result<Run> {
        let alone = Combination::new(&[], decoys);
        if let Some(run) = self.proofs.decoys.get(&alone.key()) {
            return Ok(run.clone());
        }
        let run = self.run_anew(&alone).await?;
        new_runs.extend(run.trouble().is_none().then(|| (alone.key(), run.clone())));
        Ok(run)
    }

    async fn try_draft<'a>(
        &self,
        whole: &Combination<'a>,
    ) -> Result<(Verdict<'a>, Vec<(String, Run)>)> {
        let mut new_runs = Vec::new();
        if whole.mended().is_some() {
            let run = self.run_decoys(&whole.decoys, &mut new_runs).await?;
            if run.trouble().is_some() {
                return Ok((Verdict::Troubled(Box::new(run)), new_runs));
            } else if !run.passed() {
                // The nearest before the failure is the likeliest, and one is enough for another draw.
                let reached = whole.decoys.iter().filter(|decoy| {
                    run.failed_step()
                        .is_none_or(|failed| decoy.steps().any(|step| step <= failed))
                });
                for decoy in reached.rev() {
                    if self
                        .run_decoys(&[decoy], &mut new_runs)
                        .await?
                        .failed_at()
                        .is_some()
                    {
                        return Ok((Verdict::BadDecoys(Some(decoy.id.clone())), new_runs));
                    }
                }
                return Ok((Verdict::BadDecoys(None), new_runs));
            }
        }
        let run = async |part: &Combination<'a>| {
            if let Some(run) = self.rejected_run(part) {
                return Ok(run.clone());
            }
            self.run_anew(part).await
        };
        let shown =
            prove::prove_together(whole, self.runs.project(), Some(&self.proofs), run).await?;
        Ok((Verdict::Tried(shown), new_runs))
    }

    /// Adds the instance if every part has failed. Returns whether other decoys might do better.
    fn settle(&mut self, whole: &Combination<'_>, shown: Vec<Shown<'_>>) -> Result<bool> {
        let is_unbroken =
            |run: &Run| run.failed_at().is_none() || !self.proofs.recipe.was_fair_to(run);
        let unbroken = shown
            .iter()
            .find_map(|one| Some((&one.part, one.run.clone().filter(is_unbroken)?)));
        if let Some((part, run)) = unbroken {
            let reason = match run.outcome {
                Outcome::Passed if !part.decoys.is_empty() => {
                    self.proofs.combinations.insert(part.key(), run);
                    return Ok(true);
                }
                Outcome::Passed => Rejection::Harmless,
                Outcome::Failed { .. } => Rejection::FailsOnlyBehindGate,
                Outcome::Inconclusive { .. } => Rejection::Inconclusive,
            };
            // A fault alone is proven, whatever becomes of it beside decoys.
            let reason = Some(reason).filter(|reason| part.faults.len() > 1 || !reason.lasts());
            reason
                .into_iter()
                .for_each(|reason| self.reject(reason, &part.faults, run.clone()));
            return Ok(false);
        }
        for Shown { part, run, implied } in shown {
            // A pair that has had a run, at another level, needs no other reason.
            let implied = implied
                .filter(|_| run.is_some() || !self.proofs.combinations.contains_key(&part.key()));
            match implied {
                Some(implied) => drop(self.proofs.implied.insert(part.key(), implied)),
                None if run.is_some() => drop(self.proofs.implied.remove(&part.key())),
                None => {}
            }
            self.proofs
                .combinations
                .extend(run.map(|run| (part.key(), run)));
        }
        let project = self.runs.project();
        let variant = project.variant(&whole.faults, &whole.decoys)?;
        let other_commands = variant.other_commands(&project.procedure);
        let mut instance = Instance::new(
            &Original::of(project, self.attributes.clone()),
            whole,
            variant,
        );
        instance.other_commands = other_commands;
        instance.hides = Hiding::among(&instance.bare_faults(), &self.proofs);
        instance.clues = Some(Clues::observe(
            &instance,
            project,
            &self.files,
            &self.proofs,
        ));
        self.instances.push(instance);
        for decoy in &whole.decoys {
            if !self.pooled.decoys.contains(decoy) {
                self.pooled.decoys.push((*decoy).clone());
            }
        }
        Ok(false)
    }

    /// Makes an instance of each of `sets` that can be proven. An empty one gives a clean control.
    pub async fn prove_instances(&mut self, mut sets: Vec<Vec<Fault>>) -> Result<()> {
        let (parameters, task) = (self.work.parameters, self.work.task);
        for draw in 0..MOST_DRAWS {
            let (pool, project) = (self.decoys.clone(), self.runs.project());
            let drafts = Vec::from_iter(sets.iter().map(|set| {
                let mut whole = Combination::new(&Vec::from_iter(set), &[]);
                let purpose = format!("decoys/{:?}/{}/{draw}", project.world_id(), whole.key());
                let mut rng = seeded(parameters.seed, &project.name, &purpose);
                whole.decoys = decoys::draw(
                    &Vec::from_iter(&pool),
                    &whole.faults,
                    parameters.decoys,
                    &project.procedure,
                    &mut rng,
                );
                whole
            }));
            if drafts.is_empty() {
                break;
            }
            task.stage("proving instances", drafts.len());
            let tried =
                try_join_all(drafts.iter().map(|whole| task.count(self.try_draft(whole)))).await?;
            let mut again = Vec::new();
            for (whole, (verdict, new_runs)) in drafts.iter().zip(tried) {
                self.proofs.decoys.extend(new_runs);
                let needs_other_decoys = match verdict {
                    Verdict::Tried(shown) => self.settle(whole, shown)?,
                    Verdict::BadDecoys(id) => {
                        self.decoys.retain(|decoy| id.as_ref() != Some(&decoy.id));
                        true
                    }
                    Verdict::Troubled(run) => {
                        self.reject(Rejection::Inconclusive, &whole.faults, *run);
                        false
                    }
                };
                again.extend(
                    needs_other_decoys
                        .then(|| Vec::from_iter(whole.faults.iter().copied().cloned())),
                );
            }
            sets = again;
        }
        Ok(())
    }

    /// Makes instances of the faults so far, until there are enough or no set is left.
    pub async fn combine(&mut self, level: Level) -> Result<()> {
        let parameters = self.work.parameters;
        let mut composer = self.composers.remove(&level.errors).unwrap_or_else(|| {
            let rng = seeded(parameters.seed, &self.runs.project().name, "combinations");
            Composer::new(level.errors, parameters.uses, parameters.preset, rng)
        });
        for fault in &self.proven[composer.len()..] {
            composer.add(fault);
        }
        let procedure = self.runs.project().procedure.clone();
        let text_with = |faults: &[&Fault]| {
            Variant::with(&procedure, faults)
                .map(|variant| crate::storage::digest::of_bytes(variant.text))
        };
        let mut documents = BTreeSet::from_iter(
            self.instances
                .iter()
                .map(|instance| text_with(&instance.bare_faults())),
        );
        loop {
            let sets = composer
                .by_ref()
                .map(|set| Vec::from_iter(set.iter().map(|at| &self.proven[*at])));
            let new = sets.filter(|set| self.fit_together(set) && documents.insert(text_with(set)));
            let missing = level.instances.saturating_sub(self.count(level.errors));
            let sets = Vec::from_iter(
                new.take(missing)
                    .map(|set| Vec::from_iter(set.into_iter().cloned())),
            );
            if sets.is_empty() {
                self.composers.insert(level.errors, composer);
                return Ok(());
            }
            self.prove_instances(sets).await?;
        }
    }
}
