//! The records beside the instances: the manifest, proofs and rejected candidates.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::fault::Fault;
use crate::proof::{FaultProof, RecipeProof, Rejection, Run};
use crate::sandbox::Image;

pub(crate) const FORMAT: u32 = 1;

/// What decides which instances a recipe yields.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Parameters {
    pub seed: u64,
    /// The most per recipe.
    pub instances: usize,
    /// Faults per instance.
    pub errors: usize,
    pub mutators: Vec<String>,
    /// Leaves out faults that need the gate.
    pub exportable: bool,
}

/// Every `count`th recipe by name, from the one at `index`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Shard {
    pub index: usize,
    pub count: usize,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    pub fn of<T>(self, items: Vec<T>) -> Vec<T> {
        items
            .into_iter()
            .skip(self.index)
            .step_by(self.count)
            .collect()
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parsed = text.split_once('/').and_then(|(index, count)| {
            Some(Self {
                index: index.parse().ok()?,
                count: count.parse().ok()?,
            })
        });
        parsed
            .filter(|shard| shard.index < shard.count)
            .ok_or_else(|| "write I/N with I from 0 to N-1, such as 0/4".to_owned())
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

/// `dataset.json`, written last.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub format: u32,
    pub generator: String,
    pub parameters: Parameters,
    pub shard: Shard,
    /// The recipes of all shards.
    pub offered: Vec<String>,
    /// The recipes that gave nothing, with the reason.
    pub skipped: BTreeMap<String, String>,
    /// The SHA-256 of every other file.
    pub files: BTreeMap<String, String>,
}

/// `proofs/NAME.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Proofs {
    pub image: Image,
    pub recipe: RecipeProof,
    /// By fault id.
    pub faults: BTreeMap<String, FaultProof>,
    /// By the faults' ids, sorted and joined with `+`.
    pub combinations: BTreeMap<String, Run>,
}

/// A line of `rejected.jsonl`: a fault, or a combination of proven ones.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rejected {
    pub repo: String,
    pub reason: Rejection,
    pub explanation: String,
    pub faults: Vec<Fault>,
    pub run: Run,
}

impl Rejected {
    pub fn new(repo: &str, reason: Rejection, faults: &[&Fault], run: Run) -> Self {
        let explanation = run.trouble().map_or_else(
            || reason.to_string(),
            |trouble| format!("{reason}: {trouble}"),
        );
        Self {
            repo: repo.to_owned(),
            reason,
            explanation,
            faults: faults.iter().copied().cloned().collect(),
            run,
        }
    }
}
