//! The programs that `docs/library.md` shows compile and run.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::harness::{Outcome, Place, place_with_docker};

/// The library and its examples, which `cargo test` has usually built already.
fn built_files() -> Vec<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["build", "--locked", "--examples", "--message-format=json"])
        .current_dir(env!("CARGO_MANIFEST_DIR"));
    // What cargo sets for a test would look like a change to the dependencies' build scripts.
    for (name, _) in std::env::vars().filter(|(name, _)| {
        name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_") || name == "OUT_DIR"
    }) {
        cargo.env_remove(name);
    }
    let built = Outcome::of(&mut cargo);
    let messages = built
        .assert(0, "")
        .stdout
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let files = messages.filter_map(|message| {
        serde_json::from_value::<Vec<PathBuf>>(message["filenames"].clone()).ok()
    });
    files.flatten().collect()
}

fn run(place: &Place, program: &Path, arguments: &[&str]) -> Outcome {
    Outcome::of(
        Command::new(program)
            .args(arguments)
            .current_dir(place.path(""))
            .env("BREAKME_CACHE", place.path("cache")),
    )
}

#[test]
fn the_manuals_programs_make_a_dataset_and_score_answers() {
    let place = place_with_docker!();
    let files = built_files();
    let built = |start: &str, ending: &str| {
        let is_it = |name: &str| name.starts_with(start) && name.ends_with(ending);
        files
            .iter()
            .find(|path| is_it(path.file_name().unwrap().to_str().unwrap()))
            .unwrap()
    };
    let page = include_str!("../../docs/library.md");
    let blocks = Vec::from_iter(
        page.split("```rust\n")
            .skip(1)
            .map(|rest| rest.split("```").next().unwrap()),
    );
    let [generating, scoring] = blocks[..] else {
        panic!("{} programs", blocks.len())
    };
    place.write(
        "shown.rs",
        format!("use breakme::*;\nfn main() -> Result<()> {{\nif std::env::args().len() == 1 {{ {generating} }} else {{ {scoring} }}\nOk(())\n}}"),
    );
    let library = built("libbreakme", ".rlib");
    let dependencies = built("libserde_json", ".rlib").parent().unwrap();
    let mut rustc = Command::new("rustc");
    rustc
        .args([
            "--edition=2024",
            "shown.rs",
            &format!("--extern=breakme={}", library.display()),
            "-L",
        ])
        .arg(dependencies);
    Outcome::of(rustc.current_dir(place.path(""))).assert(0, "");

    place.project("mill", &["cd stone", "make"], "test -f stone/flour", "");
    place.write("mill/stone/Makefile", "flour:\n\ttouch flour\n");
    place.shell("mkdir -p repos/examples; mv mill mill.toml repos/examples");
    run(&place, &place.path("shown"), &[]).assert(0, "");
    assert!(
        place
            .read("dataset/instances.jsonl")
            .contains("misspelled-make")
    );
    place
        .breakme("run dataset --agent=oracle --out=run")
        .assert(0, "");
    place.shell("cp run/predictions.jsonl .");
    run(&place, &place.path("shown"), &["score"]).assert(0, "Some(1.0)");

    run(
        &place,
        built("custom_mutator", "mutator"),
        &["repos/examples", "own"],
    )
    .assert(0, "1 proven instances");
    run(
        &place,
        built("score", "score"),
        &["dataset", "predictions.jsonl"],
    )
    .assert(0, "1.00\n0 predictions are missing");
}
