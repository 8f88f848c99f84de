//! Times the judging of answers that begin alike, and of the baselines against the first release.
//!
//! `cargo bench --bench answers -- RELEASE PROJECT...` takes a folder with that release's `breakme`
//! and `datasets/core`, and the projects to run there.

mod measure;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use measure::{Measured, measure};

const TODAY: &str = env!("CARGO_BIN_EXE_breakme");
const BASELINES: [&str; 4] = ["oracle", "unchanged", "flag-all", "readme-blind"];
const ANSWERS: usize = 8;
const PROJECT: &str = "strip-tags";
const STEPS: &str =
    "cd strip-tags\npython -m venv venv\nsource venv/bin/activate\npip install -e '.[test]'";

fn breakme(program: &Path, cache: &Path) -> Command {
    let mut command = Command::new(program);
    command.env("BREAKME_CACHE", cache);
    command
}

fn read_json(bytes: &[u8]) -> Value {
    serde_json::from_slice(bytes).unwrap()
}

/// Scores one answer for each of `ids`, with one job. Each call's first commands are new to the cache.
fn score(dataset: &Path, cache: &Path, ids: &[String]) -> Measured {
    let start = format!("export ROUND={}\n{STEPS}", rand::random::<u64>());
    let answer = |(number, id): (usize, &String)| {
        let script = format!("{start}\npython -c 'print({number})'");
        format!("{}\n", json!({"id": id, "script": script}))
    };
    let file = cache.with_file_name("answers.jsonl");
    std::fs::write(&file, String::from_iter(ids.iter().enumerate().map(answer))).unwrap();
    let mut command = breakme(TODAY.as_ref(), cache);
    command.arg("score").args([dataset, &file]);
    let measured = measure(command.args(["--json", "--jobs=1", "--id", &ids.join(",")]));
    assert_eq!(read_json(&measured.output)["pass_at_1"], 1.0);
    measured
}

fn alike_answers(dataset: &Path, folder: &Path) {
    let instances = std::fs::read_to_string(dataset.join("instances.jsonl")).unwrap();
    let instances = instances.lines().map(|line| read_json(line.as_bytes()));
    let own = instances.filter(|instance| instance["repo"] == PROJECT);
    let ids = Vec::from_iter(own.map(|instance| instance["id"].as_str().unwrap().to_owned()));
    let cache = folder.join("cache");
    // The image, the source, the packages and the working recipe's run are charged to neither.
    score(dataset, &cache, &ids[..1]);
    let one = score(dataset, &cache, &ids[..1]).seconds;
    let eight = score(dataset, &cache, &ids[..ANSWERS]).seconds;
    println!("| one answer | eight | eight / one |\n|--:|--:|--:|");
    println!("| {one:.1} s | {eight:.1} s | {:.2} |\n", eight / one);
}

/// Whether each attempt's script passed, by the name of its record.
fn verdicts(run: &Path) -> BTreeMap<PathBuf, Value> {
    let files = walkdir::WalkDir::new(run.join("attempts")).into_iter();
    let verdict = |file: walkdir::DirEntry| {
        let attempt = read_json(&std::fs::read(file.path()).unwrap());
        let name = file.path().strip_prefix(run).unwrap().to_owned();
        (name, attempt["script"]["verdict"].clone())
    };
    let files = files.flatten().filter(|file| file.file_type().is_file());
    files.map(verdict).collect()
}

/// One baseline's run and its scoring.
struct Baseline {
    seconds: f64,
    peak_megabytes: f64,
    results: (BTreeMap<PathBuf, Value>, [Value; 2]),
}

fn baselines(program: &Path, dataset: &Path, projects: &str, folder: &Path) -> Vec<Baseline> {
    let run = |agent: &str, cache: &str, out: &Path, flags: &[&str]| {
        let mut command = breakme(program, &folder.join(cache));
        command.arg("run").arg(dataset).arg("--out").arg(out);
        measure(command.args(["--agent", agent]).args(flags))
    };
    // This builds the images, and fills another cache than the one that is timed.
    for project in projects.split(',') {
        let flags = ["--repo", project, "--limit=1"];
        run("flag-all", "images", &folder.join(project), &flags);
    }
    let timed = |agent: &str| {
        let out = folder.join(agent);
        let ran = run(agent, "cache", &out, &["--repo", projects]);
        let mut command = breakme(program, &folder.join("cache"));
        command.arg("score").args([dataset, &out]);
        let scored = measure(command.args(["--json", "--repo", projects]));
        let scores = read_json(&scored.output);
        let scores = ["pass_at_1", "fix_accuracy"].map(|name| scores[name].clone());
        Baseline {
            seconds: ran.seconds + scored.seconds,
            peak_megabytes: ran.peak_megabytes.max(scored.peak_megabytes),
            results: (verdicts(&out), scores),
        }
    };
    BASELINES.map(timed).into()
}

fn against_release(release: &Path, projects: &str, folder: &Path) {
    let (program, dataset) = (release.join("breakme"), release.join("datasets/core"));
    let today = baselines(TODAY.as_ref(), &dataset, projects, &folder.join("today"));
    let first = baselines(&program, &dataset, projects, &folder.join("first"));
    let row = |name: &str, first: f64, today: f64| {
        println!(
            "| {name} | {first:.0} s | {today:.0} s | {:.1} |",
            first / today
        );
    };
    println!("| agent | first release | today | ratio |\n|---|--:|--:|--:|");
    for ((name, first), today) in BASELINES.iter().zip(&first).zip(&today) {
        row(name, first.seconds, today.seconds);
    }
    let sum = |all: &[Baseline]| all.iter().map(|baseline| baseline.seconds).sum();
    row("all", sum(&first), sum(&today));
    for ((name, first), today) in BASELINES.iter().zip(&first).zip(&today) {
        assert!(today.results.0.values().all(Value::is_string));
        assert_eq!(first.results, today.results, "{name}");
    }
    let peak = today.iter().map(|baseline| baseline.peak_megabytes);
    println!(
        "\nBoth reached the same verdicts on {} instances of {projects}. Peak memory today: {:.0} MB.",
        today[0].results.0.len(),
        peak.fold(0.0, f64::max)
    );
}

fn main() {
    let arguments = std::env::args().skip(1);
    let arguments = Vec::from_iter(arguments.filter(|argument| !argument.starts_with('-')));
    let scratch = tempfile::tempdir().unwrap();
    alike_answers("datasets/core".as_ref(), scratch.path());
    if let [release, projects @ ..] = &arguments[..] {
        against_release(release.as_ref(), &projects.join(","), scratch.path());
    }
}
