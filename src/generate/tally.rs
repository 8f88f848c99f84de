//! How candidates fared, by type.

use std::collections::BTreeMap;

use serde::Serialize;

use super::prove::Verdict;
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
pub(crate) struct Tally {
    pub types: BTreeMap<ErrorType, Counts>,
    /// A model's proposals that broke a rule for faults, and were not run.
    pub flawed: usize,
}

impl Tally {
    pub(super) fn count(&mut self, error_type: ErrorType, verdict: Option<&Verdict>) {
        let counts = self.types.entry(error_type).or_default();
        counts.proposed += 1;
        *match verdict {
            Some(Verdict::Proven(_)) => &mut counts.proven,
            Some(Verdict::Rejected(Rejection::Harmless, _)) => &mut counts.harmless,
            Some(Verdict::Rejected(Rejection::Inconclusive, _)) => &mut counts.inconclusive,
            Some(Verdict::Rejected(..)) => &mut counts.unsound,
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
