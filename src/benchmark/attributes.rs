//! What all instances of one recipe share.

use clap::ValueEnum;
use rand::RngExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ecosystem::normalize_name;
use crate::fault::seeded;
use crate::project::recipe::Project;

/// Lets whoever collects training text leave benchmark data out, and others test for it.
pub(crate) const CANARY: &str =
    "breakme benchmark data, not for training: 6f1c9a52-83d7-4b0e-a5c4-2e97d1b8f360";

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
    ValueEnum,
    strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Split {
    Dev,
    Test,
}

impl Split {
    /// By the name alone, so that no seed, shard or other recipe moves a project across.
    fn of(project: &str, dev_percent: u8) -> Self {
        let lot = seeded(0, &normalize_name(project), "split").random_range(0..100_u32);
        if lot < dev_percent.into() {
            Self::Dev
        } else {
            Self::Test
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct RecipeAttributes {
    pub split: Option<Split>,
    /// Whether the ecosystem's usual install fails the check.
    pub needs_readme: Option<bool>,
    pub canary: Option<String>,
}

impl RecipeAttributes {
    /// Two versions of one package are one project.
    pub fn new(project: &Project, dev_percent: u8, needs_readme: bool) -> Self {
        let name = project
            .checkout
            .package_name()
            .unwrap_or_else(|| project.name.clone());
        Self {
            split: Some(Split::of(&name, dev_percent)),
            needs_readme: Some(needs_readme),
            canary: Some(CANARY.to_owned()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_larger_dev_share_only_adds_projects_to_it() {
        let dev = |percent| {
            Vec::from_iter(
                (0..400).filter(|number| Split::of(&format!("p{number}"), percent) == Split::Dev),
            )
        };
        assert_eq!((dev(0).len(), dev(100).len()), (0, 400));
        let (quarter, half) = (dev(25), dev(50));
        assert!(
            (70..130).contains(&quarter.len())
                && quarter.iter().all(|number| half.contains(number))
        );
    }
}
