//! EnConda-Bench's layout: a folder per repository, and in it a folder per instance.

mod export;
mod import;

pub(crate) use export::export;
pub(crate) use import::{import, is_data_root, open};
use serde::{Deserialize, Serialize};

const DATA_FOLDER: &str = "Enconda-bench";
const REPO_PREFIX: &str = "error_gen_";
const REPO_INFO: &str = "repo_info.jsonl";

/// `README.json`.
#[derive(Serialize, Deserialize)]
struct Gold {
    #[serde(default)]
    readme: String,
    #[serde(default)]
    repo_name: String,
    #[serde(default)]
    level: String,
    errors: Vec<GoldError>,
}

#[derive(Serialize, Deserialize)]
struct GoldError {
    error_type: String,
    error_description: String,
    #[serde(default)]
    correction_candidates: Vec<String>,
    golden_answer: String,
}
