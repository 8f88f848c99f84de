//! What `verify` can find.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum FindingKind {
    /// The files are not what was written, or do not prove what they claim.
    Corruption,
    /// The records are sound, but the same runs now end otherwise.
    Drift,
    /// The records are sound, but the recipes are no longer those that they were made from.
    Outdated,
    /// There is no instance, and so nothing that is proven.
    Empty,
    /// Identical documents whose gold has different types.
    ConflictingTypes,
    /// Identical documents whose gold has the same types, and other descriptions or fixes.
    ConflictingTexts,
    NoError,
    WrongLevel,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Finding {
    pub kind: FindingKind,
    /// Begins with the place.
    pub message: String,
}

impl FindingKind {
    pub fn found(self, message: impl ToString) -> Finding {
        Finding {
            kind: self,
            message: message.to_string(),
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.kind, self.message)
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Verification {
    pub instances: usize,
    /// How many of them had their proofs run again.
    pub rerun: usize,
    pub findings: Vec<Finding>,
    /// Reruns that showed nothing either way.
    pub inconclusive: Vec<String>,
    /// What could not be checked.
    pub skipped: Vec<String>,
    /// The instances that drift touches, by id, with one reason each.
    pub drifted: BTreeMap<String, String>,
}

impl Verification {
    pub(super) fn corrupt(&mut self, message: impl ToString) {
        self.findings.push(FindingKind::Corruption.found(message));
    }

    pub fn count(&self, kind: FindingKind) -> usize {
        self.findings
            .iter()
            .filter(|finding| finding.kind == kind)
            .count()
    }

    /// Takes in what was found on other projects of the same dataset.
    pub fn add(&mut self, other: Self) {
        self.rerun += other.rerun;
        self.findings.extend(other.findings);
        self.findings.sort();
        self.findings.dedup();
        self.inconclusive.extend(other.inconclusive);
        self.inconclusive.sort();
        self.drifted.extend(other.drifted);
        if self.rerun > 0 && self.rerun == self.instances {
            self.skipped.clear();
        }
    }

    /// A finding outweighs trouble.
    pub fn outcome(&self) -> Result<()> {
        let kinds = BTreeSet::from_iter(self.findings.iter().map(|finding| finding.kind));
        let counts = Vec::from_iter(
            kinds
                .into_iter()
                .map(|kind| format!("{} {kind}", self.count(kind))),
        );
        match (counts.len(), self.inconclusive.len()) {
            (0, 0) => Ok(()),
            (0, count) => Err(Error::Infrastructure(format!(
                "reruns that stayed inconclusive: {count}"
            ))),
            _ => Err(Error::Finding(format!(
                "the dataset failed verification: {}",
                counts.join(", ")
            ))),
        }
    }
}
