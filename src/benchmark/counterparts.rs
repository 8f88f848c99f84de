//! Which faults and instances of two versions of a project are the same, though their ids differ. No I/O.
//!
//! An id covers the whole document, so any new release changes them all.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use similar::TextDiff;

use super::Instance;
use crate::fault::{Edit, Fault};

/// How alike two faults of one mutator have to read, in thousandths.
const LEAST_LIKENESS: u32 = 700;

/// The faults of one project whose document has changed.
#[derive(Debug, Default, Serialize)]
pub(crate) struct FaultChanges<'a> {
    /// Earlier and later id of those that make the same edit to the same step.
    pub same: Vec<[&'a str; 2]>,
    /// Likewise, where the step is worded differently now.
    pub reworded: Vec<[&'a str; 2]>,
    pub removed: Vec<&'a str>,
    pub added: Vec<&'a str>,
}

fn faults<'a>(instances: &[&'a Instance]) -> BTreeMap<&'a str, &'a Fault> {
    let all = instances.iter().flat_map(|instance| instance.bare_faults());
    all.map(|fault| (fault.id.as_str(), fault)).collect()
}

/// What it does, without where.
pub(super) fn wording(fault: &Fault) -> String {
    let edited = fault
        .edits
        .iter()
        .map(|edit| Edit::new_text(edit).unwrap_or(""));
    Vec::from_iter([fault.fix.as_str()].into_iter().chain(edited)).join("\n")
}

impl<'a> FaultChanges<'a> {
    pub fn between(earlier: &[&'a Instance], later: &[&'a Instance]) -> Self {
        let (mut before, mut after) = (faults(earlier), faults(later));
        let mut pairs = Vec::new();
        for (was, now) in before
            .values()
            .flat_map(|was| after.values().map(move |now| (*was, *now)))
        {
            if (&was.mutator, was.error_type) == (&now.mutator, now.error_type) {
                let likeness =
                    (TextDiff::from_chars(wording(was), wording(now)).ratio() * 1000.0) as u32;
                pairs.extend((likeness >= LEAST_LIKENESS).then_some((likeness, was, now)));
            }
        }
        pairs.sort_by_key(|(likeness, ..)| std::cmp::Reverse(*likeness));
        let mut changes = Self::default();
        for (_, was, now) in pairs {
            let ids = [was.id.as_str(), now.id.as_str()];
            if before.contains_key(ids[0]) && after.contains_key(ids[1]) {
                before.remove(ids[0]);
                after.remove(ids[1]);
                (if wording(was) == wording(now) {
                    &mut changes.same
                } else {
                    &mut changes.reworded
                })
                .push(ids);
            }
        }
        Self {
            removed: before.into_keys().collect(),
            added: after.into_keys().collect(),
            ..changes
        }
    }

    /// The earlier and later id of each instance whose faults all have counterparts in one other.
    pub fn instances(&self, earlier: &[&'a Instance], later: &[&'a Instance]) -> Vec<[&'a str; 2]> {
        let successor = BTreeMap::from_iter(
            self.same
                .iter()
                .chain(&self.reworded)
                .map(|[was, now]| (*was, *now)),
        );
        let ids = |instance: &'a Instance| {
            instance
                .faults
                .iter()
                .map(|located| located.fault.id.as_str())
        };
        let by_faults = BTreeMap::from_iter(
            later
                .iter()
                .map(|now| (BTreeSet::from_iter(ids(now)), now.id.as_str())),
        );
        let counterpart = |was: &&'a Instance| {
            let faults = ids(was)
                .map(|id| successor.get(id).copied())
                .collect::<Option<BTreeSet<_>>>()?;
            Some([was.id.as_str(), *by_faults.get(&faults)?])
        };
        Vec::from_iter(earlier.iter().filter_map(counterpart))
    }
}
