//! Damage to a stored dataset, and answers to it, which need no Docker.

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
        place.seal("d", file);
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
            (&scores["both"]["recall"], &scores["right_type_wrong_place"]),
            (&json!(0.25), &json!(0.25))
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
    let row = |instance: &Value, fault: &Value| {
        format!(
            "{};{};{}\r\n",
            instance["id"].as_str().unwrap(),
            fault["type"],
            fault["line"]
        )
    };
    let rows: String = [0, 1]
        .iter()
        .flat_map(|at| {
            instances
                .iter()
                .map(move |instance| row(instance, &instance["faults"][at]))
        })
        .collect();
    for saved in [
        format!("My answers\r\n\r\nID;Error Type;Line\r\n{rows};;\r\n").into_bytes(),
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
fn each_bad_prediction_is_counted_and_named() {
    let (place, instances) = stored();
    let good = json!({"id": instances[0]["id"], "errors": instances[0]["faults"]});
    let scores = score(
        &place,
        format!(
            "{{\"id\": oops}}\n{good}\n{good}\n{{\"errors\": []}}\n{{\"id\": \"other\"}}\nDone.\n{{\"id\": \"a\", \"errors\": [7]}}"
        ),
    );
    assert_eq!(
        ["missing", "duplicate", "unknown", "unparseable"]
            .map(|kind| scores[kind].as_u64().unwrap()),
        [1, 1, 1, 4]
    );
    let problems = &scores["problems"];
    assert_eq!(
        (&problems["missing"][0], &problems["unknown"][0]),
        (&instances[1]["id"], &json!("other (answers.jsonl:5)"))
    );
    assert_eq!(
        problems["unparseable"][1],
        "answers.jsonl:4: it has no `id`"
    );
    assert_eq!(scores["localization"]["recall"], 0.5);
    for (answers, code, message) in [
        (json!({"id": "other"}).to_string(), 2, "answers no instance"),
        ("{oops".to_owned(), 2, "answers.jsonl:1: it is not JSON"),
        (String::new(), 2, "holds no predictions"),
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

#[test]
fn a_line_or_a_quotation_locates_and_a_range_over_several_commands_does_not() {
    let (place, instances) = stored();
    let instance = &instances[0];
    let line = instance["faults"][0]["line"].as_u64().unwrap();
    let steps = instance["steps"].as_array().unwrap();
    let text = &steps.iter().find(|step| step["line"] == line).unwrap()["text"];
    for (claim, recall) in [
        (json!({"line": format!("{line}-{line}")}), 0.25),
        (json!({"command": text}), 0.25),
        (json!({"line": [line - 1, line + 1]}), 0.0),
        (json!({"line": line - 1, "end_line": line + 1}), 0.0),
        (json!({"line": "1-999"}), 0.0),
        (
            json!({"command": format!("{}\n{}", text.as_str().unwrap(), steps[0]["text"].as_str().unwrap())}),
            0.0,
        ),
    ] {
        let scores = score(
            &place,
            json!({"id": instance["id"], "errors": [claim]}).to_string(),
        );
        assert_eq!(scores["localization"]["recall"], recall, "{claim}");
    }
}

#[test]
fn scores_print_in_each_form_with_their_floors_and_compare() {
    let (place, instances) = stored();
    place.copy("tests/stored/run-1", "run");
    let collapsed = |instance: &Value| {
        json!({"id": instance["id"], "tokens": 50, "errors": [{"type": "E8", "line": instance["faults"][0]["line"]}]}).to_string()
    };
    let scores = score(
        &place,
        instances
            .iter()
            .map(collapsed)
            .collect::<Vec<_>>()
            .join("\n"),
    );
    assert_eq!(
        scores["confusion"]
            .as_object()
            .unwrap()
            .values()
            .map(|row| row["E8"].as_u64().unwrap())
            .sum::<u64>(),
        2
    );
    assert_eq!(
        (
            &scores["tokens"],
            &scores["floors"]["flag-all"]["localization"]["recall"]
        ),
        (&json!(50.0), &json!(1.0))
    );
    assert_eq!(
        scores["breakdowns"]["level"]["2"]["localization"],
        scores["localization"]
    );
    for (format, text) in [
        ("table", "readme-blind"),
        (
            "markdown",
            "| localization recall | 0.500 | - | 0.000 | 1.000 | 0.000 |",
        ),
        ("csv", "\nflag-all,,,localization.recall,1,,\n"),
    ] {
        place
            .run(&[
                "score",
                "d",
                "answers.jsonl",
                "--no-execute",
                "--format",
                format,
            ])
            .assert(0, text);
    }
    let compared = place
        .run(&[
            "compare",
            "d",
            "answers.jsonl",
            "run",
            "--no-execute",
            "--json",
        ])
        .json();
    assert_eq!(
        (
            &compared["difference"]["localization"]["recall"],
            &compared["difference"]["pass_at_1"]
        ),
        (&json!(0.5), &Value::Null)
    );
}

#[test]
fn a_bad_field_costs_only_itself_in_every_form() {
    let (place, instances) = stored();
    let (id, line) = (
        instances[0]["id"].as_str().unwrap(),
        &instances[0]["faults"][0]["line"],
    );
    let quoted = json!(format!(
        "```bash\n{}\n```",
        instances[0]["steps"]
            .as_array()
            .unwrap()
            .iter()
            .find(|step| step["line"] == *line)
            .unwrap()["text"]
            .as_str()
            .unwrap()
    ));
    for (saved, duplicates) in [
        (
            format!(
                r#"{{"id": "{id}", "errors": [{{"line": {line}}}, {{"line": "N/A", "type": "4"}}], "tokens": NaN, "seconds": 1.5}}"#
            ),
            0,
        ),
        (
            format!(
                r#"{{"id": "{id}", "faults": [{{"command": {quoted}}}, {{"line": "N/A", "type": "4"}}], "tokens": {{}}, "seconds": 1.5}}"#
            ),
            0,
        ),
        (
            format!(
                "{{\"id\": \"{id}\", \"line\": {line}}}\n{{\"id\": \"{id}\", \"line\": \"N/A\", \"type\": 4, \"seconds\": 1.5}}"
            ),
            0,
        ),
        (
            format!("id;line;type;seconds\n{id};{line};;\n{id};N/A;4;1,5\n{id};{line};;\n"),
            1,
        ),
    ] {
        let scores = score(&place, saved.clone());
        assert_eq!(
            json!([
                scores["localization"]["precision"],
                scores["seconds"],
                scores["unparseable"],
                scores["duplicate"]
            ]),
            json!([0.5, 1.5, 0, duplicates]),
            "{saved}"
        );
        let doubts = scores["problems"]["doubtful"].to_string();
        assert!(
            [
                "`N/A` is not a line number",
                "`4` is not a type",
                "locates nothing"
            ]
            .iter()
            .all(|doubt| doubts.contains(doubt)),
            "{doubts}"
        );
    }
    let scores = score(&place, format!("id,category,line_no\n{id},E4,3\n"));
    assert!(
        scores["problems"]["doubtful"]
            .to_string()
            .contains("no prediction has an error or a script")
    );
}

#[test]
fn a_script_outlives_a_report_that_cannot_be_read() {
    let (place, instances) = stored();
    place.write(
        &format!("gpt-4.1/{}.txt", instances[0]["id"].as_str().unwrap()),
        "No errors.\n```bash\nmake\n```\n",
    );
    let scores = place
        .run(&["score", "d", "gpt-4.1", "--no-execute", "--json"])
        .json();
    assert_eq!(
        json!([scores["agent"], scores["unparseable"], scores["missing"]]),
        json!(["gpt-4.1", 1, 1])
    );
    place
        .run(&["score", "d", "gpt-4.1", "--no-execute", "--format=csv"])
        .assert(0, "gpt-4.1,judge,exact,failures,0");
}

#[test]
fn of_two_claims_on_a_fault_the_label_chooses_neither() {
    let (place, instances) = stored();
    let right = &instances[0]["faults"][0];
    for guess in ["A guess", "Zero idea"] {
        let wrong = json!({"type": right["type"], "line": right["line"], "description": guess});
        let scores = score(
            &place,
            json!({"id": instances[0]["id"], "errors": [wrong, right]}).to_string(),
        );
        // The guess is in other words, which the exact judge cannot rate.
        assert_eq!(scores["description_accuracy"], Value::Null);
    }
    let bare = json!({"type": right["type"], "line": right["line"]});
    let scores = score(
        &place,
        json!({"id": instances[0]["id"], "errors": [bare, right]}).to_string(),
    );
    assert_eq!(scores["description_accuracy"], 0.25);
}
