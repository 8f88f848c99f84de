//! The stored form of an attempt. See [`crate::benchmark::format`].

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::benchmark::format::{Record, Run, record, stored_as, stored_as_they_are};
use crate::evaluate::answer::Prediction;
use crate::evaluate::trajectory::Ending;
use crate::sandbox::Limits;

record! {
    Attempt for super::Attempt {
        prediction: Prediction,
        script: Judgement,
        /// By fault id.
        fixes: BTreeMap<String, Judgement>,
        /// The SHA-256 of the recipe by which it was judged.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        recipe: Option<String>,
        /// Why it could not be judged, where no run shows that.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        unjudged: Option<String>,
        /// Of an agent that breakme ran.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[serde(rename = "conduct")]
        agent_outcome: Option<AgentOutcome>,
    }
}

record! {
    AgentOutcome for super::AgentOutcome {
        ending: Ending,
        /// Whether the check passed in the agent's own container, if it had one.
        passed_in_place: Option<bool>,
        boundary: Boundary,
    }
}

record! {
    /// What one attempt could reach.
    Boundary for super::Boundary {
        image: String,
        platform: String,
        limits: Limits,
        /// Behind the gate; there is no other network.
        hosts: BTreeSet<String>,
        /// The names of those that it was given besides the image's and the gate's.
        variables: BTreeSet<String>,
        prompt_sha256: String,
        /// As in `run.json`: the dataset's hash, the model's settings and the limits on an attempt.
        run: serde_json::Value,
    }
}

/// What came of a fix or a script.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "verdict", content = "run", rename_all = "kebab-case")]
pub(crate) enum Judgement {
    /// No script, no fix, or a fault that was not located.
    NotGiven,
    /// More fixes for one fault than are run.
    Hedged,
    /// It cures a removable fault by doing away with the step.
    DropsTheStep,
    /// A Dockerfile that gives no image to work in, and why.
    Unbuildable(String),
    Passed(Run),
    /// Going past a stated limit is failing too.
    Failed(Run),
    Inconclusive(Run),
}

impl Record for Judgement {
    type Value = super::Judgement;

    fn of(value: &Self::Value) -> Self {
        match value {
            super::Judgement::NotGiven => Self::NotGiven,
            super::Judgement::Hedged => Self::Hedged,
            super::Judgement::DropsTheStep => Self::DropsTheStep,
            super::Judgement::Unbuildable(reason) => Self::Unbuildable(reason.clone()),
            super::Judgement::Passed(run) => Self::Passed(Run::of(run)),
            super::Judgement::Failed(run) => Self::Failed(Run::of(run)),
            super::Judgement::Inconclusive(run) => Self::Inconclusive(Run::of(run)),
        }
    }

    fn into_value(self) -> Self::Value {
        match self {
            Self::NotGiven => super::Judgement::NotGiven,
            Self::Hedged => super::Judgement::Hedged,
            Self::DropsTheStep => super::Judgement::DropsTheStep,
            Self::Unbuildable(reason) => super::Judgement::Unbuildable(reason),
            Self::Passed(run) => super::Judgement::Passed(run.into_value()),
            Self::Failed(run) => super::Judgement::Failed(run.into_value()),
            Self::Inconclusive(run) => super::Judgement::Inconclusive(run.into_value()),
        }
    }
}

stored_as_they_are!(Ending, Limits, Prediction, serde_json::Value);
stored_as!(super::Attempt => Attempt);
