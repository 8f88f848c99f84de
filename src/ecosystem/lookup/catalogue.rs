//! Every built-in source of faults by name, and which mix has it.

use std::sync::LazyLock;

use serde::Serialize;

use super::{drifters, mutators};
use crate::ecosystem::general::prose::PROSE_MUTATORS;
use crate::fault::{ErrorType, Family};

/// The names of the two families that each have one source.
pub(crate) const EARLIER_COMMAND: &str = "earlier-command";
pub(crate) const LATER_INDEX: &str = "later-index";

/// The mutators of commands that both mixes have. What they write is right in some other project;
/// what the others write, such as a typo, is wrong wherever it stands.
const IN_BOTH_MIXES: &[&str] = &[
    "absent-file",
    "conflicting-version",
    "install-before-activation",
    "missing-activation",
    "missing-build-backend",
    "missing-cd",
    "missing-extra",
    "missing-install",
    "missing-prerequisite",
    "missing-system-package",
    "missing-variable",
    "step-too-late",
    "steps-out-of-order",
    "unexported-variable",
    "unknown-feature",
    "unknown-group",
    "unknown-target",
    "wrong-extra",
    "wrong-file-path",
    "wrong-requirements-path",
];
/// Adding one to the easy mix would change the instances of every dataset that was made with it.
const IN_HARD_MIX_ONLY: &[&str] = &[
    "dropped-pin",
    "misnamed-copy",
    "missing-data-step",
    "missing-owner",
    "missing-service-start",
    "not-editable",
    "step-too-early",
    "wrong-address",
];

/// Of the hard mix, those that a practised reader can tell from the order of the steps. They give
/// short procedures room for two faults.
const SHOWN_BY_THE_DOCUMENT: &[&str] = &[
    "install-before-activation",
    "missing-activation",
    "missing-cd",
    "missing-install",
    "missing-prerequisite",
    "step-too-early",
    "step-too-late",
    "steps-out-of-order",
    "unexported-variable",
];

/// Of the hard mix, those whose words no sound step has, so that a word list learns them.
const SHOWN_BY_THEIR_WORDS: &[&str] = &[
    "absent-file",
    "missing-build-backend",
    "unexported-variable",
    "unknown-target",
];

/// The mutators of commands and the drifts whose own step mostly exits 0.
const USUALLY_LATE: &[&str] = &[
    "change-prefix",
    "dropped-pin",
    "flip-default",
    "install-before-activation",
    "misnamed-copy",
    "missing-activation",
    "missing-cd",
    "missing-data-step",
    "missing-extra",
    "missing-owner",
    "missing-system-package",
    "missing-variable",
    "move-dependency",
    "rename-extra",
    "rename-variable",
    "require-cache-table",
    "require-profile",
    "separate-install",
    "skip-migrations",
    "split-fixture",
    "unexported-variable",
    "wrong-address",
    "wrong-extra",
];

pub(crate) fn is_usually_late(mutator: &str) -> bool {
    USUALLY_LATE.contains(&mutator)
}

pub(crate) fn shows_in_the_document(mutator: &str) -> bool {
    SHOWN_BY_THE_DOCUMENT.contains(&mutator)
}

pub(crate) fn shows_in_its_words(mutator: &str) -> bool {
    SHOWN_BY_THEIR_WORDS.contains(&mutator)
}

/// Each reported kind of fault that a README does not show, and what imitates it.
const HARD_KINDS: &[(&str, &[&str])] = &[
    ("build-tool-moved", &["dropped-pin"]),
    (
        "config-template-broken",
        &[
            "dropped-item",
            "misnamed-copy",
            "swapped-items",
            "wrong-separator",
            "wrong-unit",
        ],
    ),
    (
        "env-key-mismatch",
        &[
            "rename-setting",
            "rename-variable",
            "require-profile",
            "require-variable",
            "wrong-key",
        ],
    ),
    ("generated-file-stale", &["missing-data-step"]),
    ("package-data-omitted", &["not-editable"]),
    ("pkg-resources-removed", &["dropped-pin", LATER_INDEX]),
    ("prose-version-wrong", &["wrong-version"]),
    (
        "runtime-system-library",
        &["omitted-prerequisite", "wrong-package"],
    ),
    (
        "service-address-mismatch",
        &["wrong-address", "wrong-value"],
    ),
    ("service-default-changed", &["missing-owner"]),
    (
        "service-not-started",
        &["missing-service-start", "omitted-prerequisite"],
    ),
    (
        "silent-feature-dropped",
        &["flip-default", "missing-system-package", "rename-option"],
    ),
    ("transitive-dependency-moved", &["dropped-pin", LATER_INDEX]),
];

#[derive(Debug, Serialize)]
pub(crate) struct Listed {
    pub name: &'static str,
    #[serde(rename = "type")]
    pub error_type: ErrorType,
    pub family: Family,
    pub is_easy: bool,
    pub is_hard: bool,
    pub field_kinds: &'static [&'static str],
    pub hard_kinds: Vec<&'static str>,
}

impl Listed {
    fn new(
        name: &'static str,
        error_type: ErrorType,
        family: Family,
        field_kinds: &'static [&'static str],
    ) -> Self {
        let is_easy = family == Family::Command && !IN_HARD_MIX_ONLY.contains(&name);
        let imitated = HARD_KINDS.iter().filter(|(_, names)| names.contains(&name));
        Self {
            name,
            error_type,
            family,
            is_easy,
            is_hard: !is_easy || IN_BOTH_MIXES.contains(&name),
            field_kinds,
            hard_kinds: imitated.map(|(kind, _)| *kind).collect(),
        }
    }
}

/// Sorted by type and name.
pub(crate) fn catalogue() -> &'static [Listed] {
    static ALL: LazyLock<Vec<Listed>> = LazyLock::new(|| {
        let mut all = vec![
            Listed::new(
                EARLIER_COMMAND,
                ErrorType::E2,
                Family::History,
                &["removed-command"],
            ),
            Listed::new(
                LATER_INDEX,
                ErrorType::E7,
                Family::Upstream,
                &["incompatible-dependency-versions"],
            ),
        ];
        all.extend(
            mutators()
                .iter()
                .map(|one| Listed::new(one.name, one.error_type, Family::Command, one.field_kinds)),
        );
        all.extend(
            PROSE_MUTATORS
                .iter()
                .map(|one| Listed::new(one.name, one.error_type, Family::Prose, one.field_kinds)),
        );
        all.extend(
            drifters()
                .map(|one| Listed::new(one.name, one.error_type, Family::Drift, one.field_kinds)),
        );
        all.sort_by_key(|listed| (listed.error_type, listed.name));
        all
    });
    &ALL
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_in_a_table_is_listed_once() {
        let imitating = HARD_KINDS.iter().flat_map(|(_, names)| *names);
        let listed = catalogue().iter().map(|listed| &listed.name);
        for name in imitating
            .chain(IN_BOTH_MIXES)
            .chain(IN_HARD_MIX_ONLY)
            .chain(SHOWN_BY_THE_DOCUMENT)
            .chain(USUALLY_LATE)
            .chain(listed)
        {
            let count = catalogue()
                .iter()
                .filter(|listed| listed.name == *name)
                .count();
            assert_eq!(count, 1, "{name}");
        }
    }
}
