//! What a task's verifier is told, and where it finds things in its container.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

use crate::benchmark::Instance;
use crate::execute::{Evidence, Run};
use crate::project::recipe::{Recipe, Workspace};

pub(super) const FORMAT: u32 = 2;

/// The names of a task's files in `tests/`.
pub(super) const CASE: &str = "case.json";
pub(super) const SOURCE: &str = "source.tar";
pub(super) const CHECK_FILES: &str = "check-files.tar";

/// Where the source and the document are while the agent's image is built.
pub(super) const STAGE: &str = "/run/breakme";
pub(super) const DOCUMENT: &str = "document";

/// Harbor carries this folder over from the agent's container, and nothing else.
pub(super) const ARTIFACTS: &str = "/logs/artifacts";
pub(super) const ANSWER: &str = "answer.md";

/// Set in the verifier's image alone, since the verifier rolls its whole file system back.
pub(super) const CONSENT: &str = "BREAKME_HARBOR_VERIFIER";

#[derive(Serialize, Deserialize)]
pub(super) struct Case {
    pub format: u32,
    pub instance: Instance,
    pub recipe: Recipe,
    pub evidence: Evidence,
    /// The project's packaging files, which say what its steps install.
    pub manifests: BTreeMap<String, String>,
    /// The working recipe's pass.
    pub working: Run,
    /// The working document.
    pub document: String,
    /// Without its archives, which lie beside this record.
    pub workspace: Workspace,
}
