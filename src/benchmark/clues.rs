//! What a run and a glance at the project show of an instance.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The steps that the shortcuts go by which need more than the instances. They count from 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Clues {
    /// They are not as published, or follow one that is gone.
    pub differing: Vec<usize>,
    /// They name something that the workspace lacks.
    pub lacking: Vec<usize>,
    /// None if every step exits 0.
    pub stops_at: Option<usize>,
}

/// `fault` stops the run before those that it hides can show.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Hiding {
    pub fault: String,
    pub hides: Vec<String>,
}
