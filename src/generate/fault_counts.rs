//! How candidates fared, by type.

use std::collections::BTreeMap;

use serde::Serialize;

use super::prove::ProofOutcome;
use crate::benchmark::Rejection;
use crate::fault::ErrorType;

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct Counts {
    pub proposed: usize,
    pub proven: usize,
    pub harmless: usize,
    pub inconclusive: usize,
    /// Rejected for another reason.
    pub unsound: usize,
    /// Not tried, because there were enough instances.
    pub spare: usize,
}

impl Counts {
    pub fn add(&mut self, other: Self) {
        self.proposed += other.proposed;
        self.proven += other.proven;
        self.harmless += other.harmless;
        self.inconclusive += other.inconclusive;
        self.unsound += other.unsound;
        self.spare += other.spare;
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct FaultCounts {
    pub types: BTreeMap<ErrorType, Counts>,
    /// A model's proposals that broke a rule for faults, and were not run.
    pub flawed: usize,
}

impl FaultCounts {
    pub(super) fn count(&mut self, error_type: ErrorType, verdict: Option<&ProofOutcome>) {
        let counts = self.types.entry(error_type).or_default();
        counts.proposed += 1;
        *match verdict {
            Some(ProofOutcome::Proven(_)) => &mut counts.proven,
            Some(ProofOutcome::Rejected(Rejection::Harmless, _)) => &mut counts.harmless,
            Some(ProofOutcome::Rejected(Rejection::Inconclusive, _)) => &mut counts.inconclusive,
            Some(ProofOutcome::Rejected(..)) => &mut counts.unsound,
            None => &mut counts.spare,
        } += 1;
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.flawed += other.flawed;
        for (error_type, counts) in &other.types {
            self.types.entry(*error_type).or_default().add(*counts);
        }
    }
}
