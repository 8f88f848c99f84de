//! A stored dataset and run of format 1, which need no Docker.

use serde_json::{Value, json};

use crate::harness::Place;

fn stored() -> (Place, Vec<Value>) {
    let place = Place::without_engine();
    place.copy("tests/stored/dataset-1", "d");
    let instances = place.read_lines("d/instances.jsonl");
    assert_eq!(instances.len(), 2);
    (place, instances)
}

fn score(place: &Place, answers: impl AsRef<[u8]>) -> Value {
    place.write("answers.jsonl", answers);
    place
        .run(&["score", "d", "answers.jsonl", "--no-execute", "--json"])
        .json()
}

#[test]
fn format_1_still_opens() {
    let (place, instances) = stored();
    place.copy("tests/stored/run-1", "run");
    place
        .run(&["verify", "d"])
        .assert(0, "2 instances verified");
    place
        .run(&["show", "d", instances[0]["id"].as_str().unwrap()])
        .assert(0, "+++ faulty/README.md")
        .assert(0, "faults 1+2       failed at step");
    assert_eq!(
        place.run(&["score", "d", "run", "--json"]).json()["pass_at_1"],
        1.0
    );
    std::fs::remove_file(place.path(&format!(
        "run/attempts/{}.json",
        instances[0]["id"].as_str().unwrap()
    )))
    .unwrap();
    let scores = place.run(&["score", "d", "run", "--json"]).json();
    assert_eq!(
        (
            &scores["pass_at_1"],
            &scores["fix_accuracy"],
            &scores["missing"]
        ),
        (&json!(0.5), &json!(0.5), &json!(1))
    );
}

#[test]
fn damage_is_found_even_with_the_manifest_rewritten() {
    for (file, from, to, finding) in [
        (
            "instances.jsonl",
            "\"removable\":false",
            "\"removable\":true",
            "a label or edit was changed",
        ),
        ("instances.jsonl", "{", "{{", "instances.jsonl:1"),
        (
            "documents/wordfreq/README.md",
            "most frequent",
            "least frequent",
            "made from another document",
        ),
        (
            "proofs/wordfreq.json",
            "\"outcome\": \"failed\"",
            "\"outcome\": \"passed\"",
            "do not prove the recipe",
        ),
        (
            "proofs/wordfreq.json",
            "\"combinations\": {\n    \"",
            "\"combinations\": {\n    \"x",
            "fail together",
        ),
    ] {
        let (place, _) = stored();
        let path = format!("d/{file}");
        place.edit(&path, from, to);
        place
            .run(&["verify", "d"])
            .assert(1, &format!("{file}: changed"));
        let mut manifest = place.read_json("d/dataset.json");
        manifest["files"][file] =
            hex::encode(<sha2::Sha256 as sha2::Digest>::digest(place.read(&path))).into();
        place.write("d/dataset.json", manifest.to_string());
        place.run(&["verify", "d"]).assert(1, finding);
    }
}

#[test]
fn a_dataset_without_its_documents_says_what_was_skipped() {
    let (place, instances) = stored();
    let mut manifest = place.read_json("d/dataset.json");
    manifest["files"]
        .as_object_mut()
        .unwrap()
        .remove("documents/wordfreq/README.md");
    std::fs::remove_dir_all(place.path("d/documents")).unwrap();
    place.run(&["verify", "d"]).assert(1, "README.md: missing");
    place.write("d/dataset.json", manifest.to_string());
    place
        .run(&["verify", "d"])
        .assert(0, "skipped: wordfreq: the document is not in the dataset");
    place
        .run(&["show", "d", instances[0]["id"].as_str().unwrap()])
        .assert(0, "+++ faulty/steps");
}

#[test]
fn rates_count_missing_instances_and_false_alarms() {
    let (place, instances) = stored();
    let [first, second] = &instances[0]["faults"].as_array().unwrap()[..] else {
        panic!()
    };
    // One fault located twice over, one typed but misplaced, and the other instance unanswered.
    let mut errors = vec![
        json!({"type": first["type"], "line": first["line"]}),
        json!({"type": "E3", "line": first["line"]}),
        json!({"type": second["type"], "line": 1}),
    ];
    for _ in 0..errors.len() {
        errors.rotate_left(1);
        let scores = score(
            &place,
            json!({"id": instances[0]["id"], "errors": errors}).to_string(),
        );
        assert_eq!(
            scores["localization"],
            json!({"precision": 1.0 / 3.0, "recall": 0.25, "f1": 2.0 / 7.0})
        );
        assert_eq!(
            scores["type"],
            json!({"precision": 2.0 / 3.0, "recall": 0.5, "f1": 4.0 / 7.0})
        );
        assert_eq!(
            (
                &scores["missing"],
                &scores["fix_accuracy"],
                &scores["pass_at_1"]
            ),
            (&json!(1), &Value::Null, &Value::Null)
        );
    }
}

#[test]
fn predictions_read_the_same_however_they_were_saved() {
    let (place, instances) = stored();
    let answer = |instance: &Value| {
        let loose = |fault: &Value| json!({"type": format!("{}: something", fault["type"].as_str().unwrap().to_lowercase()), "line": fault["line"].to_string()});
        json!({"id": instance["id"], "model": "any", "errors": instance["faults"].as_array().unwrap().iter().map(loose).collect::<Vec<_>>()})
    };
    let answers: Vec<Value> = instances.iter().map(answer).collect();
    let lines = format!("\u{feff}{}\r\n\r\n{}", answers[0], answers[1]);
    for saved in [
        lines.clone().into_bytes(),
        lines.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        serde_json::to_vec_pretty(&answers).unwrap(),
    ] {
        let scores = score(&place, saved);
        assert_eq!(
            (&scores["localization"]["f1"], &scores["type"]["f1"]),
            (&json!(1.0), &json!(1.0))
        );
    }
}

#[test]
fn bad_predictions_are_named() {
    let (place, instances) = stored();
    let good = json!({"id": instances[0]["id"]});
    for (answers, code, message) in [
        (
            format!("{good}\n{{\"id\": oops}}\n"),
            2,
            "answers.jsonl:2: malformed prediction",
        ),
        (
            format!("{good}\n{{\"errors\": []}}\n"),
            2,
            "missing field `id`",
        ),
        (
            json!({"id": "a", "errors": [{"line": "3-9"}]}).to_string(),
            2,
            "`3-9` is not a line number",
        ),
        (json!({"id": "other"}).to_string(), 2, "answers no instance"),
        (format!("{good}\n{good}"), 0, "repeated predictions"),
        (
            json!({"id": instances[0]["id"], "script": "true"}).to_string(),
            3,
            "no Docker engine",
        ),
    ] {
        place.write("answers.jsonl", answers);
        place
            .run(&["score", "d", "answers.jsonl"])
            .assert(code, message);
    }
}
