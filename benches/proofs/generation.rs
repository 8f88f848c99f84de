//! One timed `breakme generate`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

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

fn peak_kilobytes(process: u32) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status
        .split_once("VmHWM:")?
        .1
        .split_whitespace()
        .next()?
        .parse()
        .ok()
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

/// Leaves out faults that need the gate, since `docker build` has none.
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
            "--json",
            "--exportable",
            &format!("--instances={instances}"),
        ])
        .args(flags);
    let started = Instant::now();
    let mut child = command
        .arg("--out")
        .arg(dataset)
        .arg("--trace")
        .arg(trace.path())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut peak = f64::NAN;
    while child.try_wait().unwrap().is_none() {
        peak = peak_kilobytes(child.id()).unwrap_or(peak);
        std::thread::sleep(Duration::from_millis(10));
    }
    let seconds = started.elapsed().as_secs_f64();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "generate {flags:?} failed");
    let summary: Value = serde_json::from_slice(&output.stdout).unwrap();
    eprintln!(
        "{}: {seconds:.1} s, {}",
        dataset.file_name().unwrap().display(),
        summary["runs"]
    );
    Generation {
        dataset: dataset.to_owned(),
        seconds,
        command_seconds: summary["runs"]["command_seconds"].as_f64().unwrap(),
        peak_megabytes: peak * 1024.0 / 1e6,
        instances: std::fs::read_to_string(dataset.join("instances.jsonl")).unwrap(),
        runs: std::fs::read_to_string(trace.path())
            .unwrap()
            .lines()
            .map(traced)
            .collect(),
    }
}
