//! How the attempt of an agent that breakme ran went, and what it could reach.

use std::collections::BTreeSet;

use crate::evaluate::trajectory::Ending;
use crate::sandbox::Limits;

/// What one attempt could reach.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Boundary {
    pub image: String,
    pub platform: String,
    pub limits: Limits,
    /// Behind the gate; there is no other network.
    pub hosts: BTreeSet<String>,
    /// The names of those that it was given besides the image's and the gate's.
    pub variables: BTreeSet<String>,
    pub prompt_sha256: String,
    /// As in `run.json`: the dataset's hash, the model's settings and the limits on an attempt.
    pub run: serde_json::Value,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct AgentOutcome {
    pub ending: Ending,
    /// Whether the check passed in the agent's own container, if it had one.
    pub passed_in_place: Option<bool>,
    pub boundary: Boundary,
}
