//! The record of one run.

use std::collections::BTreeSet;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::sandbox::{Traffic, Trouble};

/// A part of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Stage {
    /// Starting the container and laying out the workspace.
    Start,
    Prerequisites,
    /// The run's own steps, counted from 1. An agent's script is one step.
    Step(usize),
    Check,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Start => write!(f, "the start"),
            Self::Prerequisites => write!(f, "the prerequisites"),
            Self::Step(number) => write!(f, "step {number}"),
            Self::Check => write!(f, "the check"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "outcome", rename_all = "kebab-case")]
pub(crate) enum Outcome {
    Passed,
    /// With exit code 0, a step ended the shell or the check lacked its expected output.
    Failed {
        at: Stage,
        exit_code: i32,
    },
    Inconclusive {
        at: Stage,
        trouble: Trouble,
    },
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Passed => write!(f, "passed"),
            Self::Failed {
                at: Stage::Check,
                exit_code: 0,
            } => write!(f, "failed at the check, which lacked the expected output"),
            Self::Failed { at, exit_code: 0 } => write!(f, "failed at {at}, which ended the shell"),
            Self::Failed { at, exit_code } => {
                write!(f, "failed at {at} with exit code {exit_code}")
            }
            Self::Inconclusive { at, trouble } => write!(f, "inconclusive at {at}: {trouble}"),
        }
    }
}

///
/// Its own serde form is for the cache alone. Datasets and runs store it through their records.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Run {
    pub outcome: Outcome,
    /// The end of the last command's output.
    pub log: String,
    pub image: String,
    pub platform: String,
    /// After how many steps it was taken over from a snapshot, each time it was.
    pub resumed_after: Vec<usize>,
    /// How long the start, each step that ran, and the check took.
    pub milliseconds: Vec<u64>,
    pub traffic: Traffic,
    /// Programs that the steps left running for the check. They ended with the container.
    pub left_running: BTreeSet<String>,
    /// Of the working recipe's first run: a step or the check read the document, and not to copy it.
    pub reads_document: bool,
}

impl Run {
    pub fn passed(&self) -> bool {
        self.outcome == Outcome::Passed
    }

    pub fn failed_at(&self) -> Option<Stage> {
        match self.outcome {
            Outcome::Failed { at, .. } => Some(at),
            _ => None,
        }
    }

    /// The index of the step at which it failed.
    pub fn failed_step(&self) -> Option<usize> {
        match self.failed_at()? {
            Stage::Step(number) => number.checked_sub(1),
            _ => None,
        }
    }

    /// Whether the outcome is an agent's own doing, as going past a stated limit is.
    pub fn judges_an_agent(&self) -> bool {
        match self.outcome {
            Outcome::Passed => true,
            Outcome::Failed { at, .. }
            | Outcome::Inconclusive {
                at,
                trouble: Trouble::Limit(_),
            } => matches!(at, Stage::Step(_) | Stage::Check),
            Outcome::Inconclusive { .. } => false,
        }
    }

    pub fn trouble(&self) -> Option<&Trouble> {
        match &self.outcome {
            Outcome::Inconclusive { trouble, .. } => Some(trouble),
            _ => None,
        }
    }
}
