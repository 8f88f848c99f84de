//! One timed `breakme generate`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::measure::{Measured, measure};

/// A recipe's name and the steps that were run.
pub type RunId = (String, Vec<String>);

/// Where each run failed: at a step from 1, at the check after them, or nowhere.
pub type Verdicts = BTreeMap<RunId, Option<usize>>;

pub struct Generation {
    pub dataset: PathBuf,
    pub seconds: f64,
    pub command_seconds: f64,
    pub peak_megabytes: f64,
    pub instances: String,
    /// Every run that the proofs asked for, repeats included.
    pub runs: Vec<(RunId, Option<usize>)>,
}

impl Generation {
    pub fn verdicts(&self) -> Verdicts {
        self.runs.iter().cloned().collect()
    }
}

pub fn breakme(cache: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_breakme"));
    command.env("BREAKME_CACHE", cache);
    command
}

fn traced(line: &str) -> (RunId, Option<usize>) {
    let run: Value = serde_json::from_str(line).unwrap();
    let steps: Vec<String> = serde_json::from_value(run["steps"].clone()).unwrap();
    let failed_at = (run["outcome"] != "passed").then(|| {
        run["at"]["step"]
            .as_u64()
            .map_or(steps.len() + 1, |step| step as usize)
    });
    ((run["repo"].as_str().unwrap().to_owned(), steps), failed_at)
}

pub fn generate(
    recipes: &[PathBuf],
    cache: &Path,
    dataset: &Path,
    instances: usize,
    flags: &[&str],
) -> Generation {
    let trace = tempfile::NamedTempFile::new().unwrap();
    let mut command = breakme(cache);
    command
        .arg("generate")
        .args(recipes)
        .args([
            "--preset=easy",
            "--json",
            &format!("--instances={instances}"),
        ])
        .args(flags);
    let Measured {
        seconds,
        peak_megabytes,
        output,
    } = measure(
        command
            .arg("--out")
            .arg(dataset)
            .arg("--trace")
            .arg(trace.path()),
    );
    let summary: Value = serde_json::from_slice(&output).unwrap();
    eprintln!(
        "{}: {seconds:.1} s, {}",
        dataset.file_name().unwrap().display(),
        summary["runs"]
    );
    Generation {
        dataset: dataset.to_owned(),
        seconds,
        command_seconds: summary["runs"]["command_seconds"].as_f64().unwrap(),
        peak_megabytes,
        instances: std::fs::read_to_string(dataset.join("instances.jsonl")).unwrap(),
        runs: std::fs::read_to_string(trace.path())
            .unwrap()
            .lines()
            .map(traced)
            .collect(),
    }
}
