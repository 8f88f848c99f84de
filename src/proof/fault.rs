//! The proof that one fault breaks the set-up.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Lab, RecipeProof, Round, Run, Stage};
use crate::fault::{Difficulty, Fault, Place, Step, Variant};
use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct FaultProof {
    /// The fault alone, twice.
    pub runs: [Run; 2],
    /// With an invented package simply absent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub package_absent: Option<Run>,
    /// With the fault's own fix, unless that gives back the recipe's steps.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fixed: Option<Run>,
    /// With its command deleted. If this passes, the fault is removable.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command_deleted: Option<Run>,
    /// With every step run whatever became of the one before, where that was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub carried_on: Option<Run>,
    /// With each alternative fix that passes.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub alternatives: BTreeMap<String, Run>,
    /// The step at which it fails, unless that is the check.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub symptom: Option<Place>,
}

/// Why a candidate is in no instance.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, thiserror::Error,
)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Rejection {
    #[error("the set-up passes with it")]
    Harmless,
    #[error("trouble got in the way of its proof")]
    Inconclusive,
    #[error("it did not fail twice at the same step")]
    Unstable,
    #[error("it may fail only because the gate held back a package")]
    FailsOnlyBehindGate,
    #[error("it would be harmless if somebody registered the invented name")]
    HarmlessOnceRegistered,
    #[error("only the check misses the step, so no command locates it")]
    Unlocatable,
    #[error("its own fix does not pass")]
    FixFails,
    #[error("the check passes for a reader who carries on past the failing command")]
    NotBlocking,
    #[error("the reviewing model found fault with its type, clarity or realism")]
    Filtered,
    #[error("the reviewing model gave no verdict")]
    Unreviewed,
}

/// What a fault has to break.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bar {
    /// A step or the check.
    AnyFailure,
    /// The check, even when failing steps are passed over.
    Blocking,
}

pub(crate) enum Verdict {
    Proven(Box<FaultProof>),
    Rejected(Rejection, Box<Run>),
}

impl FaultProof {
    pub fn holds_for(&self, fault: &Fault, bar: Bar) -> bool {
        let [first, second] = &self.runs;
        let absence_breaks = self
            .package_absent
            .as_ref()
            .is_some_and(|run| run.failed_at().is_some());
        first.failed_at().is_some()
            && first.failed_at() == second.failed_at()
            && self.fixed.as_ref().is_none_or(Run::passed)
            && fault.needs_gate != fault.invented.is_empty()
            && (absence_breaks || !fault.needs_gate)
            && fault.removable == self.makes_removable()
            && fault
                .alternatives
                .iter()
                .all(|fix| self.alternatives.get(fix).is_some_and(Run::passed))
            && (bar == Bar::AnyFailure
                || self.carried_on.as_ref().unwrap_or(first).failed_at() == Some(Stage::Check))
    }

    pub fn runs_mut(&mut self) -> impl Iterator<Item = &mut Run> {
        let Self {
            runs,
            package_absent,
            fixed,
            command_deleted,
            carried_on,
            alternatives,
            symptom: _,
        } = self;
        let optional = [package_absent, fixed, command_deleted, carried_on];
        runs.iter_mut()
            .chain(optional.into_iter().flatten())
            .chain(alternatives.values_mut())
    }

    pub fn makes_removable(&self) -> bool {
        self.command_deleted.as_ref().is_some_and(Run::passed)
    }
}

/// Goes on if `run` went as a proof needs, and else rejects the fault.
macro_rules! require {
    ($run:ident, $holds:expr, $rejection:expr) => {
        if $run.trouble().is_some() {
            return Ok(Verdict::Rejected(Rejection::Inconclusive, Box::new($run)));
        } else if !$holds {
            return Ok(Verdict::Rejected($rejection, Box::new($run)));
        }
    };
}

impl Lab<'_> {
    /// The document with these faults, which must have been made for it.
    pub fn variant(&self, faults: &[&Fault]) -> Result<Variant> {
        Variant::with(&self.project.procedure, faults).ok_or_else(|| {
            Error::Finding(format!(
                "{}: a fault's edits do not fit the document",
                self.project.name
            ))
        })
    }

    /// Writes what the proof showed into the fault's label.
    pub fn label(&self, fault: &mut Fault, proof: &FaultProof) -> Result<()> {
        let [run, _] = &proof.runs;
        let original = Variant::original(&self.project.procedure);
        fault.difficulty = Some(Difficulty::observe(
            fault,
            &original,
            &self.variant(&[fault])?,
            run.failed_step(),
            &run.log,
        ));
        fault.removable = proof.makes_removable();
        fault
            .alternatives
            .retain(|fix| proof.alternatives.contains_key(fix));
        // The command that fails is the surest witness of which one needed the step.
        let is_new = |symptom: &_| fault.displaces_a_step() && !fault.places.contains(symptom);
        fault.places.extend(proof.symptom.filter(is_new));
        Ok(())
    }

    pub async fn prove_fault(
        &self,
        fault: &Fault,
        recipe: &RecipeProof,
        bar: Bar,
    ) -> Result<Verdict> {
        let run = async |steps: &[Step], round: Round| self.run_with(&[fault], steps, round).await;
        let variant = self.variant(&[fault])?;
        let place = *fault
            .places
            .first()
            .ok_or_else(|| Error::Finding(format!("fault {} has no place", fault.id)))?;
        let first = run(&variant.steps, Round::First).await?;
        require!(first, !first.passed(), Rejection::Harmless);
        require!(
            first,
            recipe.was_fair_to(&first),
            Rejection::FailsOnlyBehindGate
        );
        require!(
            first,
            !fault.deletes_a_step() || first.failed_at() != Some(Stage::Check),
            Rejection::Unlocatable
        );
        let second = run(&variant.steps, Round::Repeat).await?;
        require!(
            second,
            second.failed_at() == first.failed_at(),
            Rejection::Unstable
        );
        let mut package_absent = None;
        if fault.needs_gate {
            let run = run(&variant.without_invented_packages(), Round::First).await?;
            require!(run, !run.passed(), Rejection::HarmlessOnceRegistered);
            require!(
                run,
                recipe.was_fair_to(&run),
                Rejection::FailsOnlyBehindGate
            );
            package_absent = Some(run);
        }
        let mut carried_on = None;
        if let Some(index) = first.failed_step().filter(|_| bar == Bar::Blocking) {
            let run = run(&variant.carrying_on(index), Round::First).await?;
            require!(
                run,
                run.failed_at() == Some(Stage::Check),
                Rejection::NotBlocking
            );
            require!(
                run,
                recipe.was_fair_to(&run),
                Rejection::FailsOnlyBehindGate
            );
            carried_on = Some(run);
        }
        let mut alternatives = BTreeMap::new();
        for fix in &fault.alternatives {
            let run = run(&variant.fixed(place, fix, fault.drop), Round::First).await?;
            require!(run, true, Rejection::Inconclusive);
            alternatives.extend(run.passed().then(|| (fix.clone(), run)));
        }
        let mut fixed = None;
        let fixed_steps = variant.fixed(place, &fault.fix, fault.drop);
        if !self
            .project
            .procedure
            .has_steps(fixed_steps.iter().map(Step::text))
        {
            let run = self.run(&fixed_steps, Round::First).await?;
            require!(run, run.passed(), Rejection::FixFails);
            fixed = Some(run);
        }
        let mut command_deleted = None;
        // Deleting a step that the fault put in is a proper fix.
        if matches!(place, Place::Step(_)) {
            let run = self
                .run(&variant.fixed(place, "", None), Round::First)
                .await?;
            require!(run, true, Rejection::Inconclusive);
            command_deleted = Some(run);
        }
        let symptom = first
            .failed_step()
            .and_then(|index| variant.steps.get(index))
            .map(|step| step.place);
        Ok(Verdict::Proven(Box::new(FaultProof {
            runs: [first, second],
            package_absent,
            fixed,
            command_deleted,
            carried_on,
            alternatives,
            symptom,
        })))
    }
}
