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

/// The same, of the kinds that a README does not show.
const HARD_LEFT_OUT: &[(&str, &str)] = &[
    (
        "import-name-collision",
        "It takes two real packages with one import name, of which the project needs one. Few projects have such a pair, and none may be made up.",
    ),
    (
        "lfs-pointer-files",
        "A workspace has its files' content, and no server for large files.",
    ),
    (
        "lock-file-stale",
        "The fault would be in the project, which is right by definition, and not in a document.",
    ),
    (
        "non-utf8-locale",
        "The fault would be in the reader's machine. Every image has a UTF-8 locale.",
    ),
    (
        "silent-pure-python-fallback",
        "No mutator aims at it. A left-out prerequisite has this effect only where a goal asks for the compiled module.",
    ),
    (
        "submodule-commit-missing",
        "A workspace is one commit with its submodules' files in it.",
    ),
    (
        "vcs-metadata-missing",
        "Every workspace is a git repository with the release's tag, whatever the document says.",
    ),
];

fn mutators() -> Vec<Value> {
    serde_json::from_value(Place::without_engine().run(&["mutators", "--json"]).json()).unwrap()
}

fn kinds<'a>(mutator: &'a Value, field: &str) -> Vec<&'a str> {
    let kinds = mutator[field].as_array().unwrap().iter();
    kinds.map(|kind| kind.as_str().unwrap()).collect()
}

fn covered<'a>(mutators: &'a [Value], field: &str) -> BTreeSet<&'a str> {
    BTreeSet::from_iter(mutators.iter().flat_map(|mutator| kinds(mutator, field)))
}

/// The first line of its source file.
fn summary(name: &str) -> String {
    let file = match name {
        "earlier-command" => "history.rs".to_owned(),
        "later-index" => "generate/upstream.rs".to_owned(),
        _ => format!("{}.rs", name.replace('-', "_")),
    };
    let sources = walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
    let mut sources = sources.into_iter().flatten();
    let source = sources.find(|entry| entry.path().ends_with(&file)).unwrap();
    let source = std::fs::read_to_string(source.path()).unwrap();
    source.lines().next().unwrap()["//! ".len()..].to_owned()
}

#[test]
fn the_catalogue_is_that_of_the_code() {
    let mutators = mutators();
    let [plain, hard] = ["field_kinds", "hard_kinds"].map(|field| covered(&mutators, field).len());
    let mut catalogue = format!(
        "## Catalogue\n\n{} mutators imitate {plain} of the {} plain kinds, and {hard} of the {} hard kinds, which are in bold.\n\n\
         | Type | Mutator | Family | Mix | What it does | Kinds |\n|---|---|---|---|---|---|\n",
        mutators.len(),
        plain + LEFT_OUT.len(),
        hard + HARD_LEFT_OUT.len()
    );
    for mutator in &mutators {
        let [error_type, name, family] =
            ["type", "name", "family"].map(|field| mutator[field].as_str().unwrap());
        let mixes = ["easy", "hard"]
            .into_iter()
            .filter(|mix| mutator[format!("is_{mix}")] == true);
        let hard = kinds(mutator, "hard_kinds")
            .into_iter()
            .map(|kind| format!(", **{kind}**"));
        catalogue += &format!(
            "| {error_type} | `{name}` | {family} | {} | {} | {}{} |\n",
            Vec::from_iter(mixes).join(", "),
            summary(name),
            kinds(mutator, "field_kinds").join(", "),
            String::from_iter(hard)
        );
    }
    catalogue += "\n| Kind left out | Why |\n|---|---|\n";
    for (left_out, mark) in [(LEFT_OUT, ""), (HARD_LEFT_OUT, "**")] {
        catalogue.extend(
            left_out
                .iter()
                .map(|(kind, reason)| format!("| {mark}{kind}{mark} | {reason} |\n")),
        );
    }
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/mutators.md");
    let text = std::fs::read_to_string(&page).unwrap();
    let expected = text.split("## Catalogue").next().unwrap().to_owned() + &catalogue;
    require_current(&page, &expected);
}

#[test]
#[ignore = "needs BREAKME_REFERENCE, a folder with the field study"]
fn reference_kinds_are_each_imitated_or_left_out() {
    let (folder, mutators) = (std::env::var("BREAKME_REFERENCE").unwrap(), mutators());
    for (study, field, least, left_out) in [
        ("field-study.tsv", "field_kinds", 35, LEFT_OUT),
        ("field-study-hard.tsv", "hard_kinds", 12, HARD_LEFT_OUT),
    ] {
        let study = std::fs::read_to_string(Path::new(&folder).join(study)).unwrap();
        let reported = BTreeSet::from_iter(
            study
                .lines()
                .skip(1)
                .filter_map(|row| row.split('\t').nth(2)),
        );
        let covered = covered(&mutators, field);
        assert!(covered.len() >= least && covered.is_subset(&reported));
        assert_eq!(
            &reported - &covered,
            left_out.iter().map(|(kind, _)| *kind).collect()
        );
    }
}
