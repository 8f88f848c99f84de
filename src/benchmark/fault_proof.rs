//! The runs that show that one fault breaks the set-up, and why a candidate may not.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::execute::{Run, Stage};
use crate::fault::{Family, Fault, Place};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FaultProof {
    /// The fault alone, twice.
    pub runs: [Run; 2],
    /// With an invented package simply absent.
    pub package_absent: Option<Run>,
    /// With the fault's own fix, unless that gives back the recipe's steps.
    pub fixed: Option<Run>,
    /// With its command deleted. If this passes, the fault is removable.
    pub command_deleted: Option<Run>,
    /// With every step run whatever became of the one before, where that was asked for.
    pub carried_on: Option<Run>,
    /// With each alternative fix that passes.
    pub alternatives: BTreeMap<String, Run>,
    /// The step at which it fails, unless that is the check.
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
    #[error("nothing that an agent gets was found to show it")]
    NoEvidence,
}

impl Rejection {
    /// Whether the same candidate would be rejected again, whatever the mix.
    pub fn lasts(self) -> bool {
        !matches!(
            self,
            Self::Inconclusive | Self::Unreviewed | Self::NoEvidence
        )
    }
}

/// What a fault has to break.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MustBreak {
    /// A step or the check.
    AnyFailure,
    /// The check, even when failing steps are passed over.
    Blocking,
}

impl FaultProof {
    pub fn holds_for(&self, fault: &Fault, must_break: MustBreak) -> bool {
        let [first, second] = &self.runs;
        let absence_breaks = self
            .package_absent
            .as_ref()
            .is_some_and(|run| run.failed_at().is_some());
        first.failed_at().is_some()
            && first.failed_at() == second.failed_at()
            && self.fixed.as_ref().is_none_or(Run::passed)
            && fault.needs_gate
                == (!fault.invented.is_empty() || fault.family() == Family::Upstream)
            && (absence_breaks || fault.invented.is_empty())
            && fault
                .difficulty
                .and_then(|difficulty| difficulty.silent)
                .is_none_or(|silent| silent == first.failed_step().is_none())
            && (fault.removable || fault.dependent_is_removable) == self.makes_removable()
            && fault
                .alternatives
                .iter()
                .all(|fix| self.alternatives.get(fix).is_some_and(Run::passed))
            && (must_break == MustBreak::AnyFailure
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
