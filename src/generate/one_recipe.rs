//! One recipe's instances: prove the recipe, propose faults, prove each, combine them.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::try_join_all;

use super::FaultCounts;
use super::compose::Composer;
use super::inject::{self, CustomMutator, FaultWriter, Flaw};
use super::model_injector::{Conversation, ModelInjector};
use super::prove::{self, ProofOutcome};
use crate::benchmark::{
    Instance, Original, Parameters, Proofs, RecipeAttributes, Rejected, Rejection, combination_key,
    combinations,
};
use crate::execute::{Executor, Outcome};
use crate::fault::{self, Fault, Variant};
use crate::model::NoReply;
use crate::progress::{self, Task};
use crate::{Error, Result, ecosystem};

/// How many instances a fault should be in while there are candidates left.
const USUAL_USES: usize = 4;

/// What a recipe gave.
pub(super) struct RecipeResult {
    pub proofs: Proofs,
    pub instances: Vec<Instance>,
    pub rejected: Vec<Rejected>,
    pub fault_counts: FaultCounts,
    /// Why the model left a question unanswered, if it did.
    pub no_reply: Option<NoReply>,
}

pub(super) struct RecipeGeneration<'a> {
    executor: &'a Executor,
    pub parameters: &'a Parameters,
    reviewer: Option<&'a ModelInjector>,
    pub task: &'a Task,
    original: Original<'a>,
    /// The ids of the candidates so far.
    tried: BTreeSet<String>,
    pub proven: Vec<Fault>,
    composer: Composer,
    pub result: RecipeResult,
}

/// Enough for the instances, and for one of each type where there is room.
fn faults_wanted(parameters: &Parameters) -> usize {
    let slots = parameters.instances.saturating_mul(parameters.errors);
    slots
        .div_ceil(USUAL_USES.min(parameters.uses))
        .max(slots.min(6))
}

/// Its author is told of each proposal that breaks a rule.
fn admissible(mutator: &CustomMutator, writer: &FaultWriter<'_>) -> Vec<Fault> {
    let told = |(line, written): (usize, Result<Fault, Flaw>)| {
        let (project, name) = (writer.name, &mutator.name);
        let tell = |flaw: &Flaw| {
            progress::note(format_args!(
                "{project}: what {name} proposes for line {line} is left out: {flaw}"
            ))
        };
        written.inspect_err(tell).ok()
    };
    mutator
        .faults(writer)
        .into_iter()
        .filter_map(told)
        .collect()
}

impl<'a> RecipeGeneration<'a> {
    /// Proves the recipe.
    pub async fn begin(
        executor: &'a Executor,
        parameters: &'a Parameters,
        model_injector: Option<&'a ModelInjector>,
        task: &'a Task,
    ) -> Result<Self> {
        let project = &executor.project;
        task.stage("proving the recipe", 0);
        let recipe = executor
            .prove_recipe()
            .await?
            .map_err(|flaw| flaw.into_error(project))?;
        let usual_install = executor.try_usual_install().await?;
        if !usual_install.judges_an_agent() {
            return Err(Error::Infrastructure(format!(
                "the usual install is {}",
                usual_install.outcome
            )));
        }
        let attributes =
            RecipeAttributes::new(project, parameters.dev_percent, !usual_install.passed());
        let proofs = Proofs {
            image: executor.image.clone(),
            recipe,
            usual_install: Some(usual_install),
            proposed: 0,
            faults: BTreeMap::new(),
            combinations: BTreeMap::new(),
            implied: BTreeMap::new(),
        };
        Ok(Self {
            executor,
            parameters,
            reviewer: model_injector.filter(|_| parameters.reviewer.is_some()),
            task,
            original: Original::of(project, attributes),
            tried: BTreeSet::new(),
            proven: Vec::new(),
            composer: Composer::new(
                parameters.errors,
                parameters.uses,
                fault::seeded(parameters.seed, &project.name, "combinations"),
            ),
            result: RecipeResult {
                proofs,
                instances: Vec::new(),
                rejected: Vec::new(),
                fault_counts: FaultCounts::default(),
                no_reply: None,
            },
        })
    }

    /// Candidates are proven in waves whose size depends on verdicts alone, never on timing.
    /// `injector` has its first conversation opened.
    pub async fn gather(
        mut self,
        custom: &[CustomMutator],
        injector: Option<(&ModelInjector, Conversation)>,
    ) -> Result<RecipeResult> {
        let (project, parameters) = (&self.executor.project, self.parameters);
        if parameters.controls || parameters.errors == 0 {
            self.result.instances.push(Instance::new(
                &self.original,
                &[],
                Variant::original(&project.procedure),
            ));
        }
        if parameters.errors == 0 {
            return Ok(self.result);
        }
        let writer = FaultWriter::of(project);
        let mutators: Vec<_> = ecosystem::mutators()
            .iter()
            .copied()
            .filter(|mutator| parameters.mutators.iter().any(|name| name == mutator.name))
            .collect();
        let others = custom
            .iter()
            .map(|own| (own.name.as_str(), own.error_type, admissible(own, &writer)));
        let mut waiting = inject::candidates(&writer, &mutators, others.collect(), parameters.seed);
        let (mut injector, mut opened) = injector.unzip();
        let (mut wanted, mut from_model) = (faults_wanted(parameters), 0);
        let most = self.result.instances.len() + parameters.instances;
        while self.result.instances.len() < most && (injector.is_some() || !waiting.is_empty()) {
            let share = if waiting.is_empty() {
                wanted
            } else {
                wanted.div_ceil(2)
            };
            while let Some(model_injector) = injector.filter(|_| from_model < share) {
                let conversation = match opened.take() {
                    Some(conversation) => conversation,
                    None => {
                        model_injector
                            .open(project, parameters.errors, &self.proven)
                            .await?
                    }
                };
                let gained = self.converse(model_injector, &writer, conversation).await?;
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
            .for_each(|fault| self.result.fault_counts.count(fault.error_type, None));
        self.result.proofs.proposed = self.result.fault_counts.flawed
            + self
                .result
                .fault_counts
                .types
                .values()
                .map(|counts| counts.proposed)
                .sum::<usize>();
        Ok(self.result)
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

    /// The fault with its label completed, its verdict, and any no_reply of its reviewer.
    async fn examine(&self, mut fault: Fault) -> Result<(Fault, ProofOutcome, Option<NoReply>)> {
        let verdict = prove::prove_fault(
            self.executor,
            &fault,
            &self.result.proofs.recipe,
            self.parameters.must_break(),
        )
        .await?;
        let ProofOutcome::Proven(proof) = &verdict else {
            return Ok((fault, verdict, None));
        };
        prove::label(&self.executor.project, &mut fault, proof)?;
        let Some(reviewer) = self.reviewer else {
            return Ok((fault, verdict, None));
        };
        let review = reviewer
            .review(
                &self.executor.project,
                &fault,
                &self.executor.project.variant(&[&fault])?,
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
            ProofOutcome::Rejected(reason, Box::new(proof.runs[0].clone())),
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
        for (fault, verdict, no_reply) in examined {
            self.result
                .fault_counts
                .count(fault.error_type, Some(&verdict));
            self.result.no_reply = no_reply.or(self.result.no_reply.take());
            rejections.push(match verdict {
                ProofOutcome::Rejected(reason, run) => {
                    self.result.rejected.push(Rejected::new(
                        self.original.repo,
                        reason,
                        &[&fault],
                        *run,
                    ));
                    Some(reason)
                }
                ProofOutcome::Proven(proof) => {
                    self.composer.add(fault.error_type, fault.touched());
                    self.result.proofs.faults.insert(fault.id.clone(), *proof);
                    self.proven.push(fault);
                    None
                }
            });
        }
        Ok(rejections)
    }

    async fn combine(&mut self, most: usize) -> Result<()> {
        let Self {
            executor,
            task,
            original,
            proven,
            composer,
            result,
            ..
        } = self;
        let procedure = &executor.project.procedure;
        let mut documents: BTreeSet<String> = result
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
                new.take(most - result.instances.len()).collect();
            if drafts.is_empty() {
                return Ok(());
            }
            task.stage("proving instances", drafts.len());
            let proofs = try_join_all(
                drafts
                    .iter()
                    .map(|(_, set)| task.count(prove::prove_together(executor, set))),
            )
            .await?;
            for ((instance, set), mut runs) in drafts.into_iter().zip(proofs) {
                let unbroken = combinations(&set).into_iter().find(|some| {
                    runs.get(&combination_key(some)).is_some_and(|run| {
                        run.failed_at().is_none() || !result.proofs.recipe.was_fair_to(run)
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
                    result
                        .rejected
                        .push(Rejected::new(original.repo, reason, &some, run));
                } else {
                    result.instances.push(instance);
                    prove::record_together(&mut result.proofs, &set, runs);
                }
            }
        }
    }
}
