//! One recipe's instances: prove the recipe, propose faults, prove each, combine them.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::try_join_all;

use super::Tally;
use super::advisor::{Advisor, Talk};
use super::compose::Composer;
use super::inject::{self, CustomMutator, Flaw, Workbench};
use super::prove::{self, Verdict};
use crate::benchmark::{
    Instance, Original, Parameters, Proofs, Rejected, Rejection, Traits, combination_key,
    combinations,
};
use crate::ecosystem::MUTATORS;
use crate::execute::{Lab, Outcome};
use crate::fault::{self, Fault, Variant};
use crate::model::Silence;
use crate::progress::{self, Task};
use crate::{Error, Result};

/// How many instances a fault should be in while there are candidates left.
const USUAL_USES: usize = 4;

/// What a recipe gave.
pub(super) struct Crop {
    pub proofs: Proofs,
    pub instances: Vec<Instance>,
    pub rejected: Vec<Rejected>,
    pub tally: Tally,
    /// Why the model left a question unanswered, if it did.
    pub silence: Option<Silence>,
}

pub(super) struct Harvest<'a> {
    lab: &'a Lab<'a>,
    pub parameters: &'a Parameters,
    reviewer: Option<&'a Advisor>,
    pub task: &'a Task,
    original: Original<'a>,
    /// The ids of the candidates so far.
    tried: BTreeSet<String>,
    pub proven: Vec<Fault>,
    composer: Composer,
    pub crop: Crop,
}

/// Enough for the instances, and for one of each type where there is room.
fn faults_wanted(parameters: &Parameters) -> usize {
    let slots = parameters.instances.saturating_mul(parameters.errors);
    slots
        .div_ceil(USUAL_USES.min(parameters.uses))
        .max(slots.min(6))
}

/// Its author is told of each proposal that breaks a rule.
fn admissible(mutator: &CustomMutator, bench: &Workbench<'_>) -> Vec<Fault> {
    let told = |(line, written): (usize, Result<Fault, Flaw>)| {
        let (project, name) = (bench.name, &mutator.name);
        let tell = |flaw: &Flaw| {
            progress::note(format_args!(
                "{project}: what {name} proposes for line {line} is left out: {flaw}"
            ))
        };
        written.inspect_err(tell).ok()
    };
    mutator.faults(bench).into_iter().filter_map(told).collect()
}

impl<'a> Harvest<'a> {
    /// Proves the recipe.
    pub async fn begin(
        lab: &'a Lab<'a>,
        parameters: &'a Parameters,
        advisor: Option<&'a Advisor>,
        task: &'a Task,
    ) -> Result<Self> {
        let project = lab.project;
        task.stage("proving the recipe", 0);
        let recipe = lab
            .prove_recipe()
            .await?
            .map_err(|flaw| flaw.into_error(project))?;
        let usual_install = lab.try_usual_install().await?;
        if !usual_install.judges_an_agent() {
            return Err(Error::Infrastructure(format!(
                "the usual install is {}",
                usual_install.outcome
            )));
        }
        let traits = Traits::new(project, parameters.dev_percent, !usual_install.passed());
        let proofs = Proofs {
            image: lab.image.clone(),
            recipe,
            usual_install: Some(usual_install),
            proposed: 0,
            faults: BTreeMap::new(),
            combinations: BTreeMap::new(),
        };
        Ok(Self {
            lab,
            parameters,
            reviewer: advisor.filter(|_| parameters.reviewer.is_some()),
            task,
            original: Original::of(project, traits),
            tried: BTreeSet::new(),
            proven: Vec::new(),
            composer: Composer::new(
                parameters.errors,
                parameters.uses,
                fault::seeded(parameters.seed, &project.name, "combinations"),
            ),
            crop: Crop {
                proofs,
                instances: Vec::new(),
                rejected: Vec::new(),
                tally: Tally::default(),
                silence: None,
            },
        })
    }

    /// Candidates are proven in waves whose size depends on verdicts alone, never on timing.
    /// `injector` has its first conversation opened.
    pub async fn gather(
        mut self,
        custom: &[CustomMutator],
        injector: Option<(&Advisor, Talk)>,
    ) -> Result<Crop> {
        let (project, parameters) = (self.lab.project, self.parameters);
        if parameters.controls || parameters.errors == 0 {
            self.crop.instances.push(Instance::new(
                &self.original,
                &[],
                Variant::original(&project.procedure),
            ));
        }
        if parameters.errors == 0 {
            return Ok(self.crop);
        }
        let bench = Workbench::of(project);
        let mutators: Vec<_> = MUTATORS
            .iter()
            .filter(|mutator| parameters.mutators.iter().any(|name| name == mutator.name))
            .collect();
        let others = custom
            .iter()
            .map(|own| (own.name.as_str(), own.error_type, admissible(own, &bench)));
        let mut waiting = inject::candidates(&bench, &mutators, others.collect(), parameters.seed);
        let (mut injector, mut opened) = injector.unzip();
        let (mut wanted, mut from_model) = (faults_wanted(parameters), 0);
        let most = self.crop.instances.len() + parameters.instances;
        while self.crop.instances.len() < most && (injector.is_some() || !waiting.is_empty()) {
            let share = if waiting.is_empty() {
                wanted
            } else {
                wanted.div_ceil(2)
            };
            while let Some(advisor) = injector.filter(|_| from_model < share) {
                let talk = match opened.take() {
                    Some(talk) => talk,
                    None => {
                        advisor
                            .open(project, parameters.errors, &self.proven)
                            .await?
                    }
                };
                let gained = self.converse(advisor, &bench, talk).await?;
                from_model += gained;
                // A model may go on finding faults that never fit together.
                injector.take_if(|_| {
                    gained == 0 || from_model >= 2 * faults_wanted(parameters) + parameters.errors
                });
            }
            while self.proven.len() < wanted && !waiting.is_empty() {
                let wave = waiting.drain(..waiting.len().min(wanted - self.proven.len()));
                let wave = wave.filter_map(|fault| self.admit(fault).ok()).collect();
                self.prove(wave).await?;
            }
            self.combine(most).await?;
            wanted += parameters.errors;
        }
        waiting
            .iter()
            .for_each(|fault| self.crop.tally.count(fault.error_type, None));
        self.crop.proofs.proposed = self.crop.tally.flawed
            + self
                .crop
                .tally
                .types
                .values()
                .map(|counts| counts.proposed)
                .sum::<usize>();
        Ok(self.crop)
    }

    pub(super) fn admit(&mut self, fault: Fault) -> Result<Fault, Flaw> {
        if self.parameters.exportable && fault.needs_gate {
            return Err(Flaw::InventsPackage);
        }
        self.tried
            .insert(fault.id.clone())
            .then_some(fault)
            .ok_or(Flaw::Repeated)
    }

    /// The fault with its label completed, its verdict, and any silence of its reviewer.
    async fn examine(&self, mut fault: Fault) -> Result<(Fault, Verdict, Option<Silence>)> {
        let verdict = prove::prove_fault(
            self.lab,
            &fault,
            &self.crop.proofs.recipe,
            self.parameters.bar(),
        )
        .await?;
        let Verdict::Proven(proof) = &verdict else {
            return Ok((fault, verdict, None));
        };
        prove::label(self.lab.project, &mut fault, proof)?;
        let Some(reviewer) = self.reviewer else {
            return Ok((fault, verdict, None));
        };
        let review = reviewer
            .review(
                self.lab.project,
                &fault,
                &self.lab.project.variant(&[&fault])?,
            )
            .await?;
        fault.review = review.clone().ok().flatten();
        let reason = match &fault.review {
            Some(review) if review.approves() => return Ok((fault, verdict, None)),
            Some(_) => Rejection::Filtered,
            None => Rejection::Unreviewed,
        };
        Ok((
            fault,
            Verdict::Rejected(reason, Box::new(proof.runs[0].clone())),
            review.err(),
        ))
    }

    /// Returns why each was rejected, if it was.
    pub(super) async fn prove(&mut self, wave: Vec<Fault>) -> Result<Vec<Option<Rejection>>> {
        self.task.stage("proving faults", wave.len());
        let examined = try_join_all(
            wave.into_iter()
                .map(|fault| self.task.count(self.examine(fault))),
        )
        .await?;
        let mut rejections = Vec::new();
        for (fault, verdict, silence) in examined {
            self.crop.tally.count(fault.error_type, Some(&verdict));
            self.crop.silence = silence.or(self.crop.silence.take());
            rejections.push(match verdict {
                Verdict::Rejected(reason, run) => {
                    self.crop.rejected.push(Rejected::new(
                        self.original.repo,
                        reason,
                        &[&fault],
                        *run,
                    ));
                    Some(reason)
                }
                Verdict::Proven(proof) => {
                    self.composer.add(fault.error_type, fault.touched());
                    self.crop.proofs.faults.insert(fault.id.clone(), *proof);
                    self.proven.push(fault);
                    None
                }
            });
        }
        Ok(rejections)
    }

    async fn combine(&mut self, most: usize) -> Result<()> {
        let Self {
            lab,
            task,
            original,
            proven,
            composer,
            crop,
            ..
        } = self;
        let procedure = &lab.project.procedure;
        let mut documents: BTreeSet<String> = crop
            .instances
            .iter()
            .map(|instance| instance.faulty_sha256.clone())
            .collect();
        loop {
            let sets = composer
                .by_ref()
                .map(|set| set.iter().map(|at| &proven[*at]).collect::<Vec<&Fault>>());
            // Two edits that each fit may not fit together, as when they empty a block.
            let fitting = sets.filter(|set| {
                combinations(set)
                    .iter()
                    .all(|some| Variant::with(procedure, some).is_some())
            });
            let drafted = fitting.filter_map(|set| {
                Some((
                    Instance::new(original, &set, Variant::with(procedure, &set)?),
                    set,
                ))
            });
            let new =
                drafted.filter(|(instance, _)| documents.insert(instance.faulty_sha256.clone()));
            let drafts: Vec<(Instance, Vec<&Fault>)> =
                new.take(most - crop.instances.len()).collect();
            if drafts.is_empty() {
                return Ok(());
            }
            task.stage("proving instances", drafts.len());
            let proofs = try_join_all(
                drafts
                    .iter()
                    .map(|(_, set)| task.count(prove::prove_together(lab, set))),
            )
            .await?;
            for ((instance, set), mut runs) in drafts.into_iter().zip(proofs) {
                let unbroken = combinations(&set).into_iter().find(|some| {
                    runs.get(&combination_key(some)).is_some_and(|run| {
                        run.failed_at().is_none() || !crop.proofs.recipe.was_fair_to(run)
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
                    crop.rejected
                        .push(Rejected::new(original.repo, reason, &some, run));
                } else {
                    crop.instances.push(instance);
                    crop.proofs.combinations.append(&mut runs);
                }
            }
        }
    }
}
