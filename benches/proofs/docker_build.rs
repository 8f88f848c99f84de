//! The same runs as Dockerfiles with one `RUN` per step, so that the layer cache shares prefixes.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::Instant;

use serde_json::{Value, json};

use crate::generation::{Generation, RunId, Verdicts, breakme};

/// `FROM`, `LABEL`, `COPY` and the workspace.
const LINES_BEFORE_STEPS: usize = 4;
/// Layers keep no shell, so its variables, functions and folder go through a file.
const SAVE_SHELL: &str = "{ export -p; declare -f; printf 'cd %q\\n' \"$PWD\"; } >/shell";

/// An exported instance of each recipe, which has its source and scripts.
fn contexts(cold: &Generation, cache: &Path, folder: &Path) -> BTreeMap<String, PathBuf> {
    let exported = breakme(cache)
        .args(["export", "scripts"])
        .arg(&cold.dataset)
        .arg("--out")
        .arg(folder)
        .output()
        .unwrap();
    assert!(exported.status.success());
    let instances = cold
        .instances
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    instances
        .map(|instance| {
            (
                instance["repo"].as_str().unwrap().to_owned(),
                folder.join(instance["id"].as_str().unwrap()),
            )
        })
        .collect()
}

fn dockerfile(context: &Path, steps: &[String], label: &str) -> String {
    let read = |name: &str| std::fs::read_to_string(context.join(name)).unwrap();
    let script = read("original.sh");
    let (workspace, rest) = script.split_once("# The steps").unwrap();
    let check = &rest[rest.find("# The check").unwrap()..];
    let run = |script: &str, step: &str| format!("RUN {}\n", json!(["bash", "-c", script, step]));
    let mut text = format!(
        "FROM {}LABEL {label}\nCOPY . /replay\n{}",
        read("image"),
        run(&format!("{workspace}{SAVE_SHELL}"), "")
    );
    text.extend(steps.iter().map(|step| {
        run(
            &format!("source /shell; eval \"$0\" || exit; {SAVE_SHELL}"),
            step,
        )
    }));
    text + &run(&format!("source /shell\n{check}"), "")
}

fn build(context: &Path, dockerfile: &str) -> Option<usize> {
    let mut command = Command::new("docker");
    command
        .args(["build", "--force-rm", "--file=-"])
        .arg(context)
        .env("DOCKER_BUILDKIT", "0");
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(dockerfile.as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    let log = String::from_utf8_lossy(&output.stdout);
    let reached = log
        .lines()
        .filter_map(|line| {
            line.strip_prefix("Step ")?
                .split_once('/')?
                .0
                .parse::<usize>()
                .ok()
        })
        .next_back()
        .unwrap_or(0);
    assert!(
        reached > LINES_BEFORE_STEPS,
        "docker build did not get to the steps:\n{log}{}",
        String::from_utf8_lossy(&output.stderr)
    );
    (!output.status.success()).then_some(reached - LINES_BEFORE_STEPS)
}

/// Builds every run that `cold` asked for. Returns the verdicts and the seconds taken.
pub fn prove(cold: &Generation, cache: &Path, folder: &Path, jobs: usize) -> (Verdicts, f64) {
    let contexts = contexts(cold, cache, folder);
    let label = format!("breakme.bench={:016x}", rand::random::<u64>());
    let verdicts = Mutex::new(Verdicts::new());
    let build_all = |runs: Vec<&RunId>| {
        let queue = Mutex::new(runs.into_iter());
        let next = || queue.lock().unwrap().next();
        std::thread::scope(|scope| {
            for _ in 0..jobs {
                scope.spawn(|| {
                    while let Some(run @ (repo, steps)) = next() {
                        let verdict =
                            build(&contexts[repo], &dockerfile(&contexts[repo], steps, &label));
                        verdicts.lock().unwrap().insert(run.clone(), verdict);
                    }
                });
            }
        });
    };
    // Each recipe's own run comes first, and fills the layer cache for the others.
    let mut started_recipes = std::collections::BTreeSet::new();
    let (first, rest) = cold
        .runs
        .iter()
        .map(|(run, _)| run)
        .partition(|(repo, _)| started_recipes.insert(repo));
    let started = Instant::now();
    build_all(first);
    build_all(rest);
    let seconds = started.elapsed().as_secs_f64();
    eprintln!("docker build: {seconds:.1} s");
    Command::new("docker")
        .args([
            "image",
            "prune",
            "--force",
            &format!("--filter=label={label}"),
        ])
        .output()
        .unwrap();
    (verdicts.into_inner().unwrap(), seconds)
}
