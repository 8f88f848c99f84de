//! The sets of an instance's faults that must fail together, and which of them need no run.

use std::collections::BTreeSet;

use regex::regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::fault::{Fault, Place};

/// Why a set of faults needed no run of its own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Implied {
    /// The fault with this id fails before any of the others is reached.
    FailsFirst(String),
    /// Two of more than two faults share no name, file or variable, so neither undoes the other.
    Unrelated,
}

/// Every pair of an instance's faults, and all of them together.
pub(crate) fn combinations<'a>(faults: &[&'a Fault]) -> Vec<Vec<&'a Fault>> {
    let pairs = faults.iter().enumerate().flat_map(|(at, first)| {
        faults[at + 1..]
            .iter()
            .map(move |second| vec![*first, *second])
    });
    pairs
        .chain((faults.len() > 2).then(|| faults.to_vec()))
        .collect()
}

/// The name under which a combination's run is stored.
pub(crate) fn combination_key(faults: &[&Fault]) -> String {
    let mut ids: Vec<&str> = faults.iter().map(|fault| fault.id.as_str()).collect();
    ids.sort_unstable();
    ids.join("+")
}

fn names_in<'a>(texts: impl Iterator<Item = &'a str>) -> BTreeSet<String> {
    let names = texts.flat_map(|text| regex!(r"\w+").find_iter(text));
    BTreeSet::from_iter(names.map(|name| name.as_str().to_lowercase()))
}

/// The names that a fault changes, and all that its commands have, with it or without.
fn names_of(fault: &Fault) -> (BTreeSet<String>, BTreeSet<String>) {
    let written = names_in(fault.edits.iter().filter_map(|edit| edit.new_text()));
    let replaced = fault.splices.iter().map(|splice| splice.old.as_str());
    let right = names_in(replaced.chain([fault.fix.as_str()]));
    (&written ^ &right, &written | &right)
}

/// Whether a fault bears on later commands without their naming anything: by the order of the
/// steps, the folder or the environment.
fn reaches_further(fault: &Fault, names: &BTreeSet<String>) -> bool {
    let is_far = |name: &str| names.contains(name);
    fault.displaces_a_step()
        || regex!(r"(?m)(?:^|[;&] *)\. ").is_match(&fault.fix)
        || fault
            .edits
            .iter()
            .any(|edit| matches!(edit.place(), Place::Before(_)))
        || ["cd", "pushd", "popd", "export", "source", "activate"]
            .into_iter()
            .any(is_far)
}

/// Whether `some` of an instance's `count` faults are a pair that is [`Implied::Unrelated`].
pub(crate) fn are_unrelated(some: &[&Fault], count: usize) -> bool {
    let [first, second] = some else { return false };
    let ((changed, names), (other_changed, other_names)) = (names_of(first), names_of(second));
    count > 2
        && changed.is_disjoint(&other_names)
        && other_changed.is_disjoint(&names)
        && !reaches_further(first, &names)
        && !reaches_further(second, &other_names)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fault::{Edit, ErrorType};

    fn fault(right: &str, wrong: &str) -> Fault {
        let text = wrong.to_owned();
        Fault {
            edits: vec![Edit::Replace { step: 0, text }],
            ..Fault::labelled(
                String::new(),
                ErrorType::E2,
                "",
                String::new(),
                right.into(),
            )
        }
    }

    #[test]
    fn a_pair_needs_a_run_if_one_fault_could_undo_the_other() {
        let folder = fault("mkdir build", "mkdir out");
        for (other, is_unrelated) in [
            (fault("make install", "make instal"), true),
            (fault("cmake -B build", "cmake -B out"), false),
            (fault("make -C build/lib", "make -c build/lib"), false),
            (fault("cd src", "cd source"), false),
            (fault("export CC=gcc", "CC=gcc"), false),
        ] {
            assert_eq!(
                are_unrelated(&[&folder, &other], 3),
                is_unrelated,
                "{}",
                other.fix
            );
            assert!(!are_unrelated(&[&folder, &other], 2));
        }
    }
}
