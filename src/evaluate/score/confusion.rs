//! Which type is reported for which. No I/O.

use std::collections::BTreeMap;

use super::grade::Grade;
use crate::evaluate::answer::Claim;
use crate::fault::ErrorType;

const NO_FAULT: &str = "no fault";
const OTHER: &str = "other";
const MISSED: &str = "missed";

/// Counts by a fault's type and the type of the claim on it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Confusion(BTreeMap<(&'static str, &'static str), usize>);

impl Confusion {
    pub fn rows() -> impl Iterator<Item = &'static str> {
        ErrorType::ALL
            .map(ErrorType::code)
            .into_iter()
            .chain([NO_FAULT])
    }

    pub fn columns() -> impl Iterator<Item = &'static str> {
        ErrorType::ALL
            .map(ErrorType::code)
            .into_iter()
            .chain([OTHER, MISSED])
    }

    pub fn get(&self, row: &'static str, column: &'static str) -> usize {
        self.0.get(&(row, column)).copied().unwrap_or(0)
    }

    pub(super) fn add(&mut self, grade: &Grade<'_>) {
        let column = |claim: &Claim| claim.error_type().map_or(OTHER, ErrorType::code);
        let is_paired = |claim: &Claim| {
            grade
                .faults
                .iter()
                .filter_map(|fault| fault.claim)
                .any(|paired| std::ptr::eq(paired, claim))
        };
        let mut spare = grade
            .claims
            .iter()
            .copied()
            .filter(|claim| !is_paired(claim));
        for fault in &grade.faults {
            // With no lines, a claim that fits no type is most likely about a fault that got none.
            let claim = fault
                .claim
                .or_else(|| fault.located.is_none().then(|| spare.next())?);
            *self
                .0
                .entry((fault.fault.error_type.code(), claim.map_or(MISSED, column)))
                .or_default() += 1;
        }
        spare.for_each(|claim| *self.0.entry((NO_FAULT, column(claim))).or_default() += 1);
    }
}
