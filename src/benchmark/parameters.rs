//! The options of a generation, as a dataset records them.

use clap::ValueEnum;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::MustBreak;
use crate::ecosystem::{self, Listed};
use crate::fault::{ErrorType, Family};

const HARD_DECOYS: usize = 4;

/// A mix of faults and decoys.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub enum Preset {
    /// Faults that the documents alone do not show, among decoys
    Hard,
    /// Slips in commands, such as typos, and no decoys
    #[default]
    Easy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Level {
    /// Faults per instance.
    pub errors: usize,
    /// The most per recipe.
    pub instances: usize,
}

/// What decides which instances a recipe yields.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Parameters {
    pub seed: u64,
    /// The most per recipe.
    pub instances: usize,
    /// Faults per instance.
    pub errors: usize,
    pub mutators: Vec<String>,
    /// Leaves out faults that need the gate.
    pub exportable: bool,
    /// The most instances that one fault is in.
    pub uses: usize,
    /// Adds each recipe's document as it is.
    pub controls: bool,
    pub blocking: bool,
    /// The share of projects in the dev split.
    pub dev_percent: u8,
    /// The model that proposes faults, if one does.
    pub injector: Option<String>,
    /// How often that model is asked in one conversation.
    pub rounds: usize,
    /// The model that filters them, if one does.
    pub reviewer: Option<String>,
    /// The hard one keeps only faults that have evidence, and favours those that fail late.
    #[serde(skip_serializing_if = "is_default")]
    pub preset: Preset,
    /// Besides the one of `errors` and `instances`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub further_levels: Vec<Level>,
    /// Mutators for a recipe that gives no instance with the others.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reserve: Vec<String>,
    /// All if none is named, as with `types`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub families: Vec<Family>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub types: Vec<ErrorType>,
    /// The least in each instance, where they fit.
    #[serde(skip_serializing_if = "is_default")]
    pub decoys: usize,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn names(is_meant: impl Fn(&Listed) -> bool) -> Vec<String> {
    let listed = ecosystem::catalogue()
        .iter()
        .filter(|listed| is_meant(listed));
    Vec::from_iter(listed.map(|listed| listed.name.to_owned()))
}

/// What a record means by leaving a field out.
impl Default for Parameters {
    fn default() -> Self {
        Self {
            seed: 0,
            instances: 20,
            errors: 2,
            mutators: names(|listed| listed.is_easy),
            exportable: false,
            uses: 6,
            controls: false,
            blocking: false,
            dev_percent: 25,
            injector: None,
            rounds: 3,
            reviewer: None,
            preset: Preset::Easy,
            further_levels: Vec::new(),
            reserve: Vec::new(),
            families: Vec::new(),
            types: Vec::new(),
            decoys: 0,
        }
    }
}

impl Parameters {
    /// The name of the model that injects or reviews, if one does.
    pub fn model(&self) -> Option<&str> {
        self.injector.as_deref().or(self.reviewer.as_deref())
    }

    pub fn of(preset: Preset) -> Self {
        match preset {
            Preset::Easy => Self::default(),
            Preset::Hard => Self {
                preset,
                mutators: names(|listed| listed.is_hard),
                reserve: names(|listed| !listed.is_hard),
                decoys: HARD_DECOYS,
                ..Self::default()
            },
        }
    }

    pub fn levels(&self) -> Vec<Level> {
        let first = Level {
            errors: self.errors,
            instances: self.instances,
        };
        [&[first], &self.further_levels[..]].concat()
    }

    pub fn has_controls(&self) -> bool {
        self.controls || self.levels().iter().any(|level| level.errors == 0)
    }

    pub fn has_mutator(&self, name: &str) -> bool {
        self.mutators.iter().any(|own| own == name)
    }

    pub fn has_family(&self, family: Family) -> bool {
        self.families.is_empty() || self.families.contains(&family)
    }

    pub fn has_type(&self, error_type: ErrorType) -> bool {
        self.types.is_empty() || self.types.contains(&error_type)
    }

    pub fn must_break(&self) -> MustBreak {
        if self.blocking {
            MustBreak::Blocking
        } else {
            MustBreak::AnyFailure
        }
    }
}
