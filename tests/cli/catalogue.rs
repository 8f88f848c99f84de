//! `docs/mutators.md` lists what the code has. `BREAKME_REFRESH=1` rewrites it.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use crate::harness::{Place, require_current};

/// The reported kinds of mistake that no mutator imitates, and why.
const LEFT_OUT: &[(&str, &str)] = &[
    (
        "clone-url-needs-auth",
        "The workspace answers a document's own SSH address offline, so an SSH address works in one instance and could not be told from a faulty one in another.",
    ),
    (
        "externally-managed-python",
        "The images allow pip outside a virtual environment, as READMEs assume.",
    ),
    (
        "missing-conda-channel",
        "The conda image has conda-forge as its only channel, so naming it changes nothing.",
    ),
    (
        "missing-git-prefix",
        "The faulty command would fail at the gate, which refuses the host, and not for the reason given.",
    ),
    (
        "missing-submodule-init",
        "A workspace is one commit with its submodules' files in it.",
    ),
    (
        "unquoted-brackets",
        "It fails only in zsh, and proofs run in bash.",
    ),
];

fn mutators() -> Vec<Value> {
    serde_json::from_value(Place::without_engine().run(&["mutators", "--json"]).json()).unwrap()
}

fn kinds(mutator: &Value) -> Vec<&str> {
    mutator["field_kinds"]
        .as_array()
        .unwrap()
        .iter()
        .map(|kind| kind.as_str().unwrap())
        .collect()
}

#[test]
fn the_catalogue_is_that_of_the_code() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mutators = mutators();
    let covered: BTreeSet<&str> = mutators.iter().flat_map(kinds).collect();
    let mut catalogue = format!(
        "## Catalogue\n\n{} mutators imitate {} of the {} kinds.\n\n| Type | Mutator | What it does | Kinds |\n|---|---|---|---|\n",
        mutators.len(),
        covered.len(),
        covered.len() + LEFT_OUT.len()
    );
    for mutator in &mutators {
        let name = mutator["name"].as_str().unwrap();
        let file = format!("{}.rs", name.replace('-', "_"));
        let mut sources = walkdir::WalkDir::new(root.join("src/ecosystem"))
            .into_iter()
            .flatten();
        let source = std::fs::read_to_string(
            sources
                .find(|entry| entry.file_name() == &*file)
                .unwrap()
                .path(),
        )
        .unwrap();
        let summary = source.lines().next().unwrap().strip_prefix("//! ").unwrap();
        catalogue += &format!(
            "| {} | `{name}` | {summary} | {} |\n",
            mutator["type"].as_str().unwrap(),
            kinds(mutator).join(", ")
        );
    }
    catalogue += "\n| Kind left out | Why |\n|---|---|\n";
    catalogue.extend(
        LEFT_OUT
            .iter()
            .map(|(kind, reason)| format!("| {kind} | {reason} |\n")),
    );
    let page = root.join("docs/mutators.md");
    let text = std::fs::read_to_string(&page).unwrap();
    let expected = text.split("## Catalogue").next().unwrap().to_owned() + &catalogue;
    require_current(&page, &expected);
}

#[test]
#[ignore = "needs BREAKME_REFERENCE, a folder with the field study"]
fn reference_kinds_are_each_imitated_or_left_out() {
    let study = Path::new(&std::env::var("BREAKME_REFERENCE").unwrap()).join("field-study.tsv");
    let study = std::fs::read_to_string(study).unwrap();
    let reported: BTreeSet<&str> = study
        .lines()
        .skip(1)
        .filter_map(|row| row.split('\t').nth(2))
        .collect();
    let mutators = mutators();
    let covered: BTreeSet<&str> = mutators.iter().flat_map(kinds).collect();
    assert!(covered.len() >= 35 && covered.is_subset(&reported));
    assert_eq!(
        &reported - &covered,
        LEFT_OUT.iter().map(|(kind, _)| *kind).collect()
    );
}
