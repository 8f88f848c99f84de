//! The ways in which scores are broken down. No I/O.

use std::collections::{BTreeMap, BTreeSet};

use clap::ValueEnum;
use serde::Serialize;

use super::Sums;
use super::grade::Grade;
use crate::fault::{ErrorType, Fault};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, ValueEnum, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Dimension {
    Type,
    Family,
    Mutator,
    /// The number of faults in an instance
    Level,
    Origin,
    Project,
    Split,
    /// How far from its cause a fault shows, whether the log quotes it, and whether the README is needed
    Difficulty,
}

/// A fault is in one group for each thing that was observed.
pub(crate) fn difficulties(fault: &Fault) -> Vec<&str> {
    let Some(difficulty) = fault.difficulty else {
        return Vec::new();
    };
    let distance = [
        "fails at once",
        "fails a step later",
        "fails two or more steps later",
    ][difficulty.distance.min(2)];
    let mut groups = vec![
        distance,
        if difficulty.quoted {
            "quoted in the log"
        } else {
            "not quoted in the log"
        },
    ];
    groups.extend(fault.is_silent().then_some("silent"));
    groups
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Groups(pub BTreeMap<Dimension, BTreeMap<String, Sums>>);

impl Groups {
    fn group(&mut self, dimension: Dimension, name: &str) -> &mut Sums {
        self.0
            .entry(dimension)
            .or_default()
            .entry(name.to_owned())
            .or_default()
    }

    pub fn get(&self, dimension: Dimension, name: &str) -> Sums {
        self.0
            .get(&dimension)
            .and_then(|groups| groups.get(name))
            .copied()
            .unwrap_or_default()
    }

    /// `whole` is the grade's own sums.
    pub(super) fn add(&mut self, grade: &Grade<'_>, whole: &Sums) {
        let instance = grade.instance;
        let need = |is_needed: bool| {
            if is_needed {
                "README needed"
            } else {
                "usual install passes"
            }
            .to_owned()
        };
        let of_instance = [
            (Dimension::Level, Some(instance.faults.len().to_string())),
            (
                Dimension::Origin,
                instance.origin.map(|origin| origin.to_string()),
            ),
            (Dimension::Project, Some(instance.repo.clone())),
            (
                Dimension::Split,
                instance.attributes.split.map(|split| split.to_string()),
            ),
            (
                Dimension::Difficulty,
                instance.attributes.needs_readme.map(need),
            ),
        ];
        for (dimension, name) in of_instance {
            name.into_iter()
                .for_each(|name| *self.group(dimension, &name) += whole);
        }
        for error_type in ErrorType::ALL {
            let claims = grade
                .claims
                .iter()
                .filter(|claim| claim.error_type() == Some(error_type))
                .count();
            grade.tally_faults(
                self.group(Dimension::Type, error_type.code()),
                |fault| fault.error_type == error_type,
                Some(claims),
            );
        }
        let faults = instance.bare_faults();
        for family in BTreeSet::from_iter(faults.iter().map(|fault| fault.family())) {
            let group = self.group(Dimension::Family, &family.to_string());
            grade.tally_faults(group, |fault| fault.family() == family, None);
        }
        for name in BTreeSet::from_iter(faults.iter().map(|fault| &fault.mutator)) {
            grade.tally_faults(
                self.group(Dimension::Mutator, name),
                |fault| fault.mutator == *name,
                None,
            );
        }
        for name in BTreeSet::from_iter(faults.iter().flat_map(|fault| difficulties(fault))) {
            grade.tally_faults(
                self.group(Dimension::Difficulty, name),
                |fault| difficulties(fault).contains(&name),
                None,
            );
        }
    }
}
