//! One world's faults: each is looked up or proven, and then labelled.

use std::collections::BTreeMap;

use futures_util::future::try_join_all;

use super::FaultCounts;
use super::compose::{self, Composer};
use super::inject::{Candidate, Case, FaultWriter, Flaw, candidates, decoys};
use super::model_injector::Conversation;
use super::proposals::Sources;
use super::prove::{self, ProofOutcome};
use super::recipe_work::RecipeWork;
use super::world_runs::WorldRuns;
use super::worlds::ProvenWorld;
use crate::benchmark::{
    FaultProof, Instance, Level, PoolWorld, Preset, Proofs, RecipeAttributes, Rejected, Rejection,
    Stock, WorldName,
};
use crate::fault::{Decoy, Family, Fault, Files};
use crate::model::NoReply;
use crate::{Result, ecosystem};

/// How many instances a fault should be in while there are candidates left.
pub(super) const USUAL_USES: usize = 4;

pub(super) struct WorldGeneration<'a> {
    pub work: &'a RecipeWork<'a>,
    pub runs: WorldRuns,
    pub proofs: Proofs,
    /// What the pool had, and all that has been proven since.
    pub pooled: PoolWorld,
    pub rejected: Vec<Rejected>,
    pub attributes: RecipeAttributes,
    /// Those of the workspace.
    pub files: Files,
    pub waiting: Vec<Candidate>,
    /// The candidates so far, by id.
    tried: BTreeMap<String, Fault>,
    /// Those that this mix has, in the order of their proofs.
    pub proven: Vec<Fault>,
    /// Those that no run has shown to do harm.
    pub decoys: Vec<Decoy>,
    /// By the number of faults in an instance.
    pub composers: BTreeMap<usize, Composer>,
    pub instances: Vec<Instance>,
    pub fault_counts: FaultCounts,
    /// The model's first answer, if it has been asked already.
    pub opened: Option<Conversation>,
    pub is_model_spent: bool,
    /// Why the model left a question unanswered, if it did.
    pub no_reply: Option<NoReply>,
}

impl<'a> WorldGeneration<'a> {
    pub fn new(
        work: &'a RecipeWork<'a>,
        ProvenWorld {
            runs,
            proofs,
            twins,
        }: ProvenWorld,
        stock: &Stock,
    ) -> Self {
        let (project, parameters) = (runs.project(), work.parameters);
        let (id, files) = (project.world_id(), project.workspace_files());
        let sources = Sources {
            parameters,
            custom: work.custom,
            pool: &stock.pool,
        };
        let proposals = sources.propose(project, &twins, &files, &proofs.recipe.fresh.traffic);
        let pooled = stock
            .pool
            .worlds
            .iter()
            .find(|pooled| pooled.id() == id)
            .cloned();
        let needs_readme = proofs
            .usual_install
            .as_ref()
            .is_some_and(|run| !run.passed());
        Self {
            work,
            pooled: PoolWorld {
                world: project.world.as_deref().cloned(),
                ..pooled.unwrap_or_default()
            },
            rejected: Vec::from_iter(stock.rejected.iter().filter(|one| one.world == id).cloned()),
            attributes: RecipeAttributes::new(project, parameters.dev_percent, needs_readme),
            waiting: proposals.faults,
            decoys: proposals.decoys,
            tried: BTreeMap::new(),
            proven: Vec::new(),
            composers: BTreeMap::new(),
            instances: Vec::new(),
            fault_counts: FaultCounts::default(),
            opened: None,
            is_model_spent: parameters.injector.is_none(),
            no_reply: None,
            runs,
            proofs,
            files,
        }
    }

    /// Enough for the instances, for one of each type where there is room, and for every twin.
    fn faults_wanted(&self, level: Level) -> usize {
        let slots = level.instances.saturating_mul(level.errors);
        let enough = slots
            .div_ceil(USUAL_USES.min(self.work.parameters.uses))
            .max(slots.min(6));
        let faults = self
            .waiting
            .iter()
            .map(|candidate| &candidate.fault)
            .chain(&self.proven);
        let twins = faults
            .filter(|fault| fault.family() <= Family::Upstream)
            .count();
        enough.max(twins + level.errors * usize::from(twins > 0))
    }

    pub fn count(&self, errors: usize) -> usize {
        self.instances
            .iter()
            .filter(|instance| instance.faults.len() == errors)
            .count()
    }

    /// Goes on until it has so many instances. Candidates are proven in waves whose size depends on
    /// verdicts alone, never on timing or on what the pool has.
    pub async fn fill(&mut self, level: Level) -> Result<()> {
        if level.errors > 2 && self.work.parameters.preset == Preset::Hard && self.is_model_spent {
            return self.complete(level).await;
        }
        let first_wanted = self.faults_wanted(level);
        let mut wanted = first_wanted;
        while self.count(level.errors) < level.instances {
            let share = if self.waiting.is_empty() {
                wanted
            } else {
                wanted.div_ceil(2)
            };
            // A model may go on finding faults that never fit together.
            self.ask_model(share, 2 * first_wanted + level.errors)
                .await?;
            while self.proven.len() < wanted && !self.waiting.is_empty() {
                let count = self.waiting.len().min(wanted - self.proven.len());
                let tried = Vec::from_iter(self.tried.values());
                let wave = match self.work.parameters.preset {
                    Preset::Easy => Vec::from_iter(self.waiting.drain(..count)),
                    Preset::Hard => {
                        candidates::next_wave(&mut self.waiting, count, &self.proven, &tried)
                    }
                };
                self.admit_and_prove(wave).await?;
            }
            self.combine(level).await?;
            if self.is_model_spent && self.waiting.is_empty() {
                break;
            }
            wanted += level.errors;
        }
        Ok(())
    }

    /// For a level that few sets of faults have room for: proves only candidates that would complete one.
    async fn complete(&mut self, level: Level) -> Result<()> {
        loop {
            self.combine(level).await?;
            let waiting = Vec::from_iter(self.waiting.iter().map(|one| &one.fault));
            let wanted = compose::completing(&self.proven, &waiting, level.errors);
            if wanted.is_empty() || self.count(level.errors) >= level.instances {
                return Ok(());
            }
            let mut indices = 0..;
            let is_wanted =
                |_: &mut Candidate| indices.next().is_some_and(|at| wanted.contains(&at));
            let wave = Vec::from_iter(self.waiting.extract_if(.., is_wanted));
            self.admit_and_prove(wave).await?;
        }
    }

    async fn admit_and_prove(&mut self, wave: Vec<Candidate>) -> Result<()> {
        let admitted = wave
            .into_iter()
            .filter_map(|candidate| self.admit(candidate).ok());
        let admitted = admitted.collect();
        self.prove(admitted).await.map(drop)
    }

    pub fn admit(&mut self, candidate: Candidate) -> Result<Candidate, Flaw> {
        let (fault, parameters) = (&candidate.fault, self.work.parameters);
        let known = self
            .waiting
            .iter()
            .map(|other| &other.fault)
            .chain(&self.proven);
        let mut twins = known.filter(|other| other.family() == Family::Drift);
        if twins.any(|twin| twin.edits == fault.edits) {
            Err(Flaw::Repeated)
        } else if parameters.exportable && fault.needs_gate {
            Err(Flaw::InventsPackage)
        } else if !parameters.has_type(fault.error_type) || !parameters.has_family(fault.family()) {
            Err(Flaw::Misshapen(
                "this dataset does without that type or kind of error",
            ))
        } else if self.tried.insert(fault.id.clone(), fault.clone()).is_none() {
            Ok(candidate)
        } else {
            Err(Flaw::Repeated)
        }
    }

    /// The same fault as it was labelled before, and what became of it.
    fn on_record(&self, fault: &Fault) -> Option<(&Fault, ProofOutcome)> {
        let is_same = |other: &&Fault| {
            (&other.id, &other.fix, other.places.first(), &other.model)
                == (&fault.id, &fault.fix, fault.places.first(), &fault.model)
        };
        let proven = self
            .pooled
            .faults
            .iter()
            .find(is_same)
            .zip(self.proofs.faults.get(&fault.id));
        let rejected = || {
            self.rejected
                .iter()
                .filter(|one| one.reason.lasts())
                .find_map(|one| match &one.faults[..] {
                    [only] if is_same(&only) => Some((
                        only,
                        ProofOutcome::Rejected(one.reason, Box::new(one.run.clone())),
                    )),
                    _ => None,
                })
        };
        proven
            .map(|(fault, proof)| (fault, ProofOutcome::Proven(Box::new(proof.clone()))))
            .or_else(rejected)
    }

    /// What the models say of a fault that is proven for the first time. Returns why it is rejected, if it is.
    async fn second_opinions(
        &self,
        fault: &mut Fault,
        proof: &FaultProof,
    ) -> Result<Result<Option<Rejection>, NoReply>> {
        let (Some(model), project) = (self.work.model, self.runs.project()) else {
            return Ok(Ok(None));
        };
        let alone = project.variant(&[fault], &[])?;
        if fault.model.is_some() {
            match model
                .describe(project, fault, &alone, &proof.runs[0])
                .await?
            {
                Ok(Some(description)) => fault.description = description,
                other => return Ok(other.map(|_| Some(Rejection::Unreviewed))),
            }
        }
        if self.work.parameters.reviewer.is_none() {
            return Ok(Ok(None));
        }
        Ok(model.review(project, fault, &alone).await?.map(|review| {
            fault.review = review;
            match &fault.review {
                Some(review) => (!review.approves()).then_some(Rejection::Filtered),
                None => Some(Rejection::Unreviewed),
            }
        }))
    }

    /// The fault with its label completed, its verdict, and why a model gave no reply, if one did not.
    async fn examine(
        &self,
        Candidate { mut fault, lead }: Candidate,
    ) -> Result<(Fault, ProofOutcome, Option<NoReply>)> {
        let (project, parameters) = (self.runs.project(), self.work.parameters);
        let recorded = self.on_record(&fault);
        let is_new = recorded.is_none();
        let verdict = match recorded {
            Some((earlier, verdict)) => {
                fault.review.clone_from(&earlier.review);
                if fault.model.is_some() {
                    fault.description.clone_from(&earlier.description);
                }
                verdict
            }
            None => {
                let (executor, recipe) = (self.runs.executor().await?, &self.proofs.recipe);
                prove::prove_fault(executor, &fault, recipe, parameters.must_break())
                    .await?
                    .steady(recipe)
            }
        };
        let ProofOutcome::Proven(proof) = &verdict else {
            return Ok((fault, verdict, None));
        };
        prove::label(project, &mut fault, proof, parameters.preset)?;
        let case = Case {
            project: project
                .checkout
                .facts
                .metadata
                .name
                .as_deref()
                .unwrap_or(&project.name),
            fault: &fault,
            lead: lead.as_ref(),
            original: &project.procedure.original_steps(),
            alone: &project.variant(&[&fault], &[])?,
            runs: &proof.runs,
            files: &self.files,
            check: &project.recipe.check,
        };
        fault.evidence = case.evidence();
        let opinion = match is_new {
            true => self.second_opinions(&mut fault, proof).await?,
            false => Ok(None),
        };
        let verdict = match opinion.clone().unwrap_or(Some(Rejection::Unreviewed)) {
            Some(reason) => ProofOutcome::Rejected(reason, Box::new(proof.runs[0].clone())),
            None => verdict,
        };
        Ok((fault, verdict, opinion.err()))
    }

    pub fn reject(&mut self, reason: Rejection, faults: &[&Fault], run: crate::execute::Run) {
        let (project, world) = (self.runs.project(), self.runs.project().world_id());
        let rejected = Rejected::new(
            WorldName {
                repo: &project.name,
                world: world.as_deref(),
            },
            reason,
            faults,
            run,
        );
        let ids = |one: &Rejected| Vec::from_iter(one.faults.iter().map(|fault| fault.id.clone()));
        if self
            .rejected
            .iter()
            .all(|other| ids(other) != ids(&rejected))
        {
            self.rejected.push(rejected);
        }
    }

    /// An earlier command that still works is a decoy, unless it names something that is gone.
    fn keep_as_decoy(&mut self, fault: &Fault) {
        let (project, texts) = (
            self.runs.project(),
            Vec::from_iter(fault.edits.iter().filter_map(|edit| edit.new_text())),
        );
        if self.work.parameters.decoys > 0
            && ecosystem::steps_with_missing_names(&texts, &project.checkout.facts, &self.files)
                .is_empty()
        {
            let decoy = decoys::of_harmless(&FaultWriter::of(project), fault);
            self.decoys
                .extend(decoy.filter(|decoy| self.decoys.iter().all(|other| other.id != decoy.id)));
        }
    }

    /// Returns why each was rejected, if it was.
    pub async fn prove(&mut self, wave: Vec<Candidate>) -> Result<Vec<Option<Rejection>>> {
        let task = self.work.task;
        task.stage("proving faults", wave.len());
        let examined = try_join_all(
            wave.into_iter()
                .map(|candidate| task.count(self.examine(candidate))),
        )
        .await?;
        let mut rejections = Vec::new();
        for (fault, mut verdict, no_reply) in examined {
            self.no_reply = no_reply.or(self.no_reply.take());
            if let ProofOutcome::Proven(proof) = &verdict {
                self.proofs
                    .faults
                    .insert(fault.id.clone(), (**proof).clone());
                match self
                    .pooled
                    .faults
                    .iter_mut()
                    .find(|other| other.id == fault.id)
                {
                    Some(earlier) => earlier.clone_from(&fault),
                    None => self.pooled.faults.push(fault.clone()),
                }
                if fault.evidence.is_none() && self.work.parameters.preset == Preset::Hard {
                    verdict = ProofOutcome::Rejected(
                        Rejection::NoEvidence,
                        Box::new(proof.runs[0].clone()),
                    );
                }
            }
            self.fault_counts.count(fault.error_type, Some(&verdict));
            let ProofOutcome::Rejected(reason, run) = verdict else {
                self.proven.push(fault);
                rejections.push(None);
                continue;
            };
            if reason == Rejection::Harmless && fault.family() == Family::History {
                self.keep_as_decoy(&fault);
            }
            self.reject(reason, &[&fault], *run);
            rejections.push(Some(reason));
        }
        Ok(rejections)
    }

    /// Completes the proofs, and counts the candidates that were not needed.
    pub fn finish(&mut self) {
        self.runs.note_image(&mut self.proofs);
        for candidate in &self.waiting {
            self.fault_counts.count(candidate.fault.error_type, None);
        }
        let proposed = self
            .fault_counts
            .types
            .values()
            .map(|counts| counts.proposed);
        self.proofs.proposed = self.fault_counts.flawed + proposed.sum::<usize>();
    }
}
