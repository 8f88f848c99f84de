//! A model's opinion of a fault.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The LLM filter's verdict on a proven fault.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Review {
    pub type_is_right: bool,
    pub clear: bool,
    pub realistic: bool,
    #[serde(default)]
    pub comment: String,
}

impl Review {
    pub fn approves(&self) -> bool {
        self.type_is_right && self.clear && self.realistic
    }
}
