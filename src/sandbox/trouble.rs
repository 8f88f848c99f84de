//! What can end a run without saying anything about its commands, and the limits on a run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Error;

/// Why a run is inconclusive.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[serde(tag = "kind", content = "detail", rename_all = "kebab-case")]
pub(crate) enum Trouble {
    #[error("network fault: {0}")]
    Network(String),
    #[error("not among the recordings, and --frozen is set: {0}")]
    NotRecorded(String),
    #[error("the Docker engine failed: {0}")]
    Engine(String),
    #[error("a command of the working recipe failed this time, before any edit")]
    Flaky,
    #[error("the working recipe itself fails here and now")]
    RecipeFails,
    #[error("a disk is full or failing: {0}")]
    Disk(String),
    #[error("{0}")]
    Limit(Limit),
}

/// A stated limit that a run went past.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, thiserror::Error,
)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Limit {
    #[error("time limit reached: it hangs, serves or is slow (raise limits.seconds or --timeout)")]
    Time,
    #[error("killed at the memory limit (raise limits.memory_mb)")]
    Memory,
    #[error("process limit reached (raise limits.processes)")]
    Processes,
    #[error("output limit reached (raise limits.output_mb)")]
    Output,
    #[error("download limit reached (raise limits.download_mb)")]
    Download,
    #[error("disk limit reached (raise limits.disk_mb)")]
    Disk,
}

impl From<Trouble> for Error {
    fn from(trouble: Trouble) -> Self {
        Self::Infrastructure(trouble.to_string())
    }
}

impl From<bollard::errors::Error> for Trouble {
    fn from(cause: bollard::errors::Error) -> Self {
        Self::Engine(crate::error::with_causes(&cause))
    }
}

impl Trouble {
    pub fn disk(cause: impl ToString) -> Self {
        Self::Disk(cause.to_string())
    }

    /// Without its cause, which speaks of this machine's paths and hosts.
    pub fn forget_detail(&mut self) {
        if let Self::Network(detail)
        | Self::NotRecorded(detail)
        | Self::Engine(detail)
        | Self::Disk(detail) = self
        {
            "its detail is not recorded".clone_into(detail);
        }
    }
}

/// What one run may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Limits {
    pub seconds: u32,
    pub memory_mb: u32,
    pub processes: u32,
    pub output_mb: u32,
    pub download_mb: u32,
    pub disk_mb: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            seconds: 600,
            memory_mb: 4096,
            processes: 1024,
            output_mb: 2048,
            download_mb: 1024,
            disk_mb: 8192,
        }
    }
}
