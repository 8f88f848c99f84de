//! The proof that one fault breaks the set-up.

use serde::{Deserialize, Serialize};

use super::{Lab, RecipeProof, Round, Run, Stage};
use crate::fault::{Fault, Place, Step, Variant};
use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
    /// The step at which it fails, unless that is the check.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub symptom: Option<Place>,
}

/// Why a candidate is in no instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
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
}

pub(crate) enum Verdict {
    Proven(Box<FaultProof>),
    Rejected(Rejection, Box<Run>),
}

impl FaultProof {
    pub fn holds_for(&self, fault: &Fault) -> bool {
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

    pub async fn prove_fault(&self, fault: &Fault, recipe: &RecipeProof) -> Result<Verdict> {
        let variant = self.variant(&[fault])?;
        let place = *fault
            .places
            .first()
            .ok_or_else(|| Error::Finding(format!("fault {} has no place", fault.id)))?;
        let first = self.run(&variant.steps, Round::First).await?;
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
        let second = self.run(&variant.steps, Round::Repeat).await?;
        require!(
            second,
            second.failed_at() == first.failed_at(),
            Rejection::Unstable
        );
        let mut package_absent = None;
        if fault.needs_gate {
            let run = self
                .run(&variant.without_invented_packages(), Round::First)
                .await?;
            require!(run, !run.passed(), Rejection::HarmlessOnceRegistered);
            require!(
                run,
                recipe.was_fair_to(&run),
                Rejection::FailsOnlyBehindGate
            );
            package_absent = Some(run);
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
        let symptom = match first.failed_at() {
            Some(Stage::Step(number)) => variant.steps.get(number - 1).map(|step| step.place),
            _ => None,
        };
        Ok(Verdict::Proven(Box::new(FaultProof {
            runs: [first, second],
            package_absent,
            fixed,
            command_deleted,
            symptom,
        })))
    }
}
