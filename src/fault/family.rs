//! Where a fault comes from.

use clap::ValueEnum;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
pub(crate) enum Family {
    /// The project and its documents disagree about a name or a default
    Drift,
    /// A dependency has moved on
    Upstream,
    /// A sentence or a snippet is wrong
    Prose,
    /// An earlier release gave this command
    History,
    /// A command is wrong, missing or misplaced
    Command,
}
