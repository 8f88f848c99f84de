//! The JSON Schemas, against what is really written. `BREAKME_REFRESH=1` rewrites the copies in the docs.

use std::path::Path;

use serde_json::{Value, json};

use crate::harness::{Place, require_current};

const RECORDS: [&str; 13] = [
    "recipe",
    "agent",
    "prediction",
    "dataset",
    "instance",
    "pool",
    "proofs",
    "rejected",
    "rates",
    "rounds",
    "run",
    "attempt",
    "verification",
];

fn schema(record: &str) -> Value {
    Place::without_engine().run(&["schema", record]).json()
}

/// Checks every file that `pattern` matches in `place`.
#[track_caller]
pub fn require_valid(place: &Place, record: &str, pattern: &str) {
    let validator = jsonschema::validator_for(&schema(record)).unwrap();
    for file in place.shell(&format!("ls -d {pattern}")).lines() {
        let values = match file.rsplit('.').next() {
            Some("jsonl") => place.read_lines(file),
            Some("toml") => vec![toml::from_str(&place.read(file)).unwrap()],
            _ => vec![place.read_json(file)],
        };
        for value in &values {
            let flaws = Vec::from_iter(validator.iter_errors(value).map(|flaw| flaw.to_string()));
            assert_eq!(flaws, [""; 0], "{file}");
        }
    }
}

#[test]
fn the_shipped_schemas_are_those_of_the_types() {
    let help = Place::without_engine().run(&["schema", "none"]).stderr;
    let help = help.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(
        help.contains(&format!("values: {}]", RECORDS.join(", "))),
        "{help}"
    );
    for record in RECORDS {
        let printed = Place::without_engine().run(&["schema", record]).stdout;
        require_current(
            &Path::new("docs/schemas").join(format!("{record}.json")),
            &printed,
        );
    }
}

#[test]
fn all_that_is_shipped_or_stored_fits_its_schema() {
    let place = Place::without_engine();
    for (from, to) in [
        ("datasets/core", "dataset-core"),
        ("datasets/hard", "dataset-hard"),
        ("tests/stored/.", ""),
        ("repos", "repos"),
        ("agents", "agents"),
    ] {
        place.copy(from, to);
    }
    for (record, pattern) in [
        (
            "recipe",
            "repos/*.toml repos/examples/*.toml dataset-*/recipes/*",
        ),
        ("agent", "agents/*.toml agent-*.toml"),
        ("prediction", "run-*/predictions.jsonl"),
        ("dataset", "dataset-*/dataset.json"),
        ("instance", "dataset-*/instances.jsonl"),
        ("proofs", "dataset-*/proofs/*"),
        ("rejected", "dataset-*/rejected.jsonl"),
        ("run", "run-*/run.json"),
        ("attempt", "run-*/attempts/*"),
        ("verification", "verification-*/verification.json"),
    ] {
        require_valid(&place, record, pattern);
    }
}

#[test]
fn a_schema_refuses_what_breakme_would() {
    let place = Place::without_engine();
    place.copy("tests/stored/dataset-1", "d");
    let mut instance = place.read_lines("d/instances.jsonl").remove(0);
    instance["faults"][0]["type"] = "E3".into();
    let misspelt = place
        .read("d/recipes/wordfreq.toml")
        .replace("document =", "documnet =");
    for (record, value) in [
        ("instance", instance),
        ("recipe", toml::from_str(&misspelt).unwrap()),
        ("prediction", json!({"errors": []})),
    ] {
        assert!(!jsonschema::is_valid(&schema(record), &value), "{record}");
    }
}
