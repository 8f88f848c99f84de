//! The record of an instance, a fault or a project that is kept out of a dataset. No I/O.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Instance;
use super::counterparts::wording;
use crate::storage::digest;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum RetiredKind {
    Instance,
    Fault,
    Project,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Retired {
    pub kind: RetiredKind,
    pub reason: String,
    /// Those that it took with it.
    pub instances: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    likeness: Option<Likeness>,
}

/// Any edit to a document changes its ids. This tells the same faults afterwards.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
struct Likeness {
    /// The hash of the document as it was.
    document: String,
    /// The hash of the project's name and of what the faults do.
    faults: String,
}

impl Retired {
    /// `instances` are those of the dataset that has `name`.
    pub(super) fn new(kind: RetiredKind, name: &String, instances: &[Instance]) -> Self {
        let holder = instances
            .iter()
            .find(|instance| kind.names_in(instance).contains(&name));
        Self {
            kind,
            reason: String::new(),
            instances: BTreeSet::new(),
            likeness: holder.and_then(|instance| kind.likeness_of(name, instance)),
        }
    }

    pub(super) fn covers(&self, name: &str, instance: &Instance) -> bool {
        let is_alike = |now: Likeness| {
            self.likeness
                .as_ref()
                .is_some_and(|was| was.faults == now.faults && was.document != now.document)
        };
        let mut names = self.kind.names_in(instance).into_iter();
        names.any(|own| own == name || self.kind.likeness_of(own, instance).is_some_and(is_alike))
    }
}

impl RetiredKind {
    /// Of what has this `name` in `instance`.
    fn likeness_of(self, name: &str, instance: &Instance) -> Option<Likeness> {
        let faults = instance
            .bare_faults()
            .into_iter()
            .filter(|fault| self == Self::Instance || fault.id == name);
        let faults = BTreeSet::from_iter(faults.map(|fault| (&fault.mutator, wording(fault))));
        (!faults.is_empty()).then(|| Likeness {
            document: instance.original_sha256.clone(),
            faults: digest::short(&(&instance.repo, faults)),
        })
    }

    pub(super) fn names_in(self, instance: &Instance) -> Vec<&String> {
        match self {
            Self::Instance => vec![&instance.id],
            Self::Fault => instance
                .bare_faults()
                .into_iter()
                .map(|fault| &fault.id)
                .collect(),
            Self::Project => vec![&instance.repo],
        }
    }
}
