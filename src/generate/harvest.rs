//! One recipe's instances: prove the recipe, propose faults, prove each, combine them.

use std::collections::BTreeMap;

use futures_util::future::try_join_all;

use super::Tally;
use super::compose::Composer;
use crate::Result;
use crate::dataset::{Instance, Original, Parameters, Proofs, Rejected};
use crate::fault::{self, Fault, MUTATORS, Variant};
use crate::progress::Task;
use crate::proof::{Lab, Outcome, Rejection, Verdict, combination_key, combinations};

/// How many instances a fault should be in, at most, while there are candidates left.
const USES_PER_FAULT: usize = 4;

pub(super) struct Harvest {
    pub proofs: Proofs,
    pub instances: Vec<Instance>,
    pub rejected: Vec<Rejected>,
    pub tally: Tally,
    proven: Vec<Fault>,
    composer: Composer,
}

/// Enough for the instances, and for one of each type where there is room.
fn faults_wanted(parameters: &Parameters) -> usize {
    let slots = parameters.instances.saturating_mul(parameters.errors);
    slots
        .div_ceil(USES_PER_FAULT)
        .max(slots.min(6))
        .max(parameters.errors)
}

impl Harvest {
    /// Candidates are proven in waves whose size depends on verdicts alone, never on timing.
    pub async fn gather(lab: &Lab<'_>, parameters: &Parameters, task: &Task) -> Result<Self> {
        let project = lab.project;
        task.stage("proving the recipe", 0);
        let recipe = lab
            .prove_recipe()
            .await?
            .map_err(|flaw| flaw.into_error(project))?;
        let mutators: Vec<_> = MUTATORS
            .iter()
            .filter(|mutator| parameters.mutators.iter().any(|name| name == mutator.name))
            .collect();
        let mut waiting = fault::candidates(
            &project.name,
            &project.recipe,
            &project.procedure,
            &project.checkout.facts,
            &mutators,
            parameters.seed,
        );
        waiting.retain(|fault| !(parameters.exportable && fault.needs_gate));
        let mut harvest = Self {
            proofs: Proofs {
                image: lab.image.clone(),
                recipe,
                faults: BTreeMap::new(),
                combinations: BTreeMap::new(),
            },
            instances: Vec::new(),
            rejected: Vec::new(),
            tally: Tally::default(),
            proven: Vec::new(),
            composer: Composer::new(
                parameters.errors,
                fault::seeded(parameters.seed, &project.name, "combinations"),
            ),
        };
        let mut wanted = faults_wanted(parameters);
        while harvest.instances.len() < parameters.instances && !waiting.is_empty() {
            while harvest.proven.len() < wanted && !waiting.is_empty() {
                let wave = waiting
                    .drain(..waiting.len().min(wanted - harvest.proven.len()))
                    .collect();
                harvest.prove(lab, wave, task).await?;
            }
            harvest.combine(lab, parameters.instances, task).await?;
            wanted += parameters.errors;
        }
        waiting
            .iter()
            .for_each(|fault| harvest.tally.count(fault.error_type, None));
        Ok(harvest)
    }

    async fn prove(&mut self, lab: &Lab<'_>, wave: Vec<Fault>, task: &Task) -> Result<()> {
        task.stage("proving faults", wave.len());
        let verdicts = try_join_all(
            wave.iter()
                .map(|fault| task.count(lab.prove_fault(fault, &self.proofs.recipe))),
        )
        .await?;
        for (mut fault, verdict) in wave.into_iter().zip(verdicts) {
            self.tally.count(fault.error_type, Some(&verdict));
            match verdict {
                Verdict::Rejected(reason, run) => {
                    self.rejected
                        .push(Rejected::new(&lab.project.name, reason, &[&fault], *run))
                }
                Verdict::Proven(proof) => {
                    fault.removable = proof.makes_removable();
                    // The command that fails is the surest witness of which one needed the step.
                    let is_new =
                        |symptom: &_| fault.displaces_a_step() && !fault.places.contains(symptom);
                    fault.places.extend(proof.symptom.filter(is_new));
                    self.composer.add(fault.touched());
                    self.proofs.faults.insert(fault.id.clone(), *proof);
                    self.proven.push(fault);
                }
            }
        }
        Ok(())
    }

    async fn combine(&mut self, lab: &Lab<'_>, most: usize, task: &Task) -> Result<()> {
        let project = lab.project;
        let original = Original::of(project);
        loop {
            let sets = self.composer.by_ref().map(|set| {
                set.iter()
                    .map(|at| &self.proven[*at])
                    .collect::<Vec<&Fault>>()
            });
            // Two edits that each fit may not fit together, as when they empty a block.
            let fitting = sets.filter(|set| {
                combinations(set)
                    .iter()
                    .all(|some| Variant::with(&project.procedure, some).is_some())
            });
            let sets: Vec<Vec<&Fault>> = fitting.take(most - self.instances.len()).collect();
            if sets.is_empty() {
                return Ok(());
            }
            task.stage("proving instances", sets.len());
            let proofs =
                try_join_all(sets.iter().map(|set| task.count(lab.prove_together(set)))).await?;
            for (set, mut runs) in sets.iter().zip(proofs) {
                let unbroken = combinations(set).into_iter().find(|some| {
                    runs.get(&combination_key(some)).is_some_and(|run| {
                        run.failed_at().is_none() || !self.proofs.recipe.was_fair_to(run)
                    })
                });
                if let Some((run, some)) =
                    unbroken.and_then(|some| Some((runs.remove(&combination_key(&some))?, some)))
                {
                    let reason = match run.outcome {
                        Outcome::Passed => Rejection::Harmless,
                        Outcome::Failed { .. } => Rejection::FailsOnlyBehindGate,
                        Outcome::Inconclusive { .. } => Rejection::Inconclusive,
                    };
                    self.rejected
                        .push(Rejected::new(&project.name, reason, &some, run));
                } else {
                    self.instances
                        .push(Instance::new(&original, set, lab.variant(set)?));
                    self.proofs.combinations.append(&mut runs);
                }
            }
        }
    }
}
