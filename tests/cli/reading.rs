//! Answers are read in the forms in which models write them and researchers save them.

use serde_json::{Value, json};

use crate::harness::{Outcome, Place};

const FIRST: &str = "912f10ce51db0195";
const SECOND: &str = "ad352112b80cd715";

fn place() -> Place {
    let place = Place::without_engine();
    place.copy("tests/stored/dataset-1", "d");
    place
}

/// `@1` and `@2` are the ids, `$1` and `$2` their right errors as JSON, and `%1` and `%2` in Python.
fn score(place: &Place, pattern: &str) -> Outcome {
    let text = pattern
        .replace("@1", FIRST)
        .replace("@2", SECOND)
        .replace("$1", r#"[{"type":"E4","line":14},{"type":"E2","line":15}]"#)
        .replace("$2", r#"[{"type":"E8","line":12},{"type":"E6","line":15}]"#)
        .replace("%1", r"[{'type': 'E4', 'line': 14.0, 'fix': None}, {'type': 'E2', 'line': 15, 'description': 'It\'s \u2013'}]")
        .replace("%2", "[{'type': 'E8', 'line': 12, 'drop_line': nan}, {'type': 'E6', 'line': 15, 'sure': True}]");
    place.write("answers", text);
    place.breakme("score d answers --no-execute --json")
}

fn problems(scores: &Value) -> Vec<&Value> {
    let kinds = scores["problems"].as_object().unwrap().values();
    kinds.flat_map(|cases| cases.as_array().unwrap()).collect()
}

#[test]
fn a_refusal_or_an_empty_reply_scores_nothing() {
    let place = place();
    for reply in ["I can't help with that.", "", " \n", "<think>Hm"] {
        let rows = ["@1", "@2"].map(|id| json!({"id": id, "reply": reply}));
        place.write(&format!("folder/{FIRST}.txt"), reply);
        for outcome in [
            score(&place, &json!(rows).to_string()),
            score(&place, &json!({"@1": reply}).to_string()),
            place.breakme("score d folder --no-execute --json"),
        ] {
            outcome.assert(0, "the reply's errors cannot be read");
            assert_eq!(outcome.json()["localization"]["f1"], 0.0);
        }
    }
}

#[test]
fn every_layout_gives_the_same_scores() {
    let place = place();
    for saved in [
        r#"{"@1": {"errors": $1}, "@2": {"id": "@2", "errors": $2}}"#,
        r#"{"@1": $1, "@2": "%2"}"#,
        r#"{"@1": [{"errors": $1}, $1], "@2": [$2, "So: {'errors': %2}"]}"#,
        r#"{"id": {"0": "@1", "1": "@2"}, "errors": {"0": $1, "1": $2}, "tokens": {"0": null}}"#,
        r#"{"errors": {"@1": $1, "@2": $2}}"#,
        r#"{"0": {"id": "@1", "errors": $1}, "1": {"id": "@2", "errors": $2}}"#,
        r#"{"columns": ["id", "errors"], "index": [0, 1], "data": [["@1", $1], ["@2", $2]]}"#,
        r#"{"columns": ["errors"], "index": ["@1", "@2"], "data": [[$1], [$2]]}"#,
        r#"{"schema": {}, "data": [{"index": "@1", "errors": $1}, {"index": 1, "id": "@2", "errors": $2}]}"#,
        r#"{"model": "m", "predictions": {"@1": $1, "@2": $2}}"#,
        r#"{"id": ["@1", "@1", "@2", "@2"], "type": ["E4", "E2", "E8", "E6"], "line": [14, 15, 12, 15]}"#,
        r#"{"@1": {"errors": {"type": ["E4", "E2"], "line": [14, 15]}}, "@2": {"type": ["E8", "E6"], "line": [12, 15]}}"#,
        "[{'id': '@1', 'errors': %1}, {'id': '@2', 'errors': %2}]",
        ",id,errors,script,inconclusive,repeat\n0,@1,\"%1\",NA,<NA>,0.0\n1,@2,\"%2\",None,False,NaN\n",
        r#"{"id": "@1", "errors": {"errors": $1}} {"id": "@2", "errors": "{'errors': [{'type': 'E8', 'line': 12}, {'type': 'E6', 'line': 15}]}"}"#,
        ",errors\n@1,\"%1\"\n@2,\"%2\"\n",
        "id,errors\n@1,\"{'type': 'E4', 'line': 14}\"\n@1,\"{'type': 'E2', 'line': 15}\"\n@2,\"%2\"\n",
        "id,errors.type,errors.line,drop_line\n@1,E4,14.0,NA\n@1,E2,15.0,N/A\n@2,E8,12,null\n@2,E6,15,nan\n@2,NA,NA,NA\n",
        "id,errors.0.type,errors.0.line,errors[1].type,errors[1].line,errors_2_line\n@1,E4,14,E2,15,NA\n@2,E8,12,E6,15,\n",
    ] {
        let saved = saved.replace(
            r#""%2"}"#,
            &format!(
                "{}}}",
                json!("[{'type': 'E8', 'line': 12}, {'type': 'E6', 'line': 15}]")
            ),
        );
        let scores = score(&place, &saved).json();
        assert_eq!(
            json!([scores["both"]["f1"], problems(&scores)]),
            json!([1.0, []]),
            "{saved}"
        );
    }
}

#[test]
fn what_is_ambiguous_or_unreadable_is_named() {
    let place = place();
    for (saved, code, message) in [
        (
            r#"{"id": ["@1", "@2"], "errors": [$1]}"#,
            2,
            "columns differ in length",
        ),
        (
            r#"{"@1": [{"line": 14}, {"errors": $1}]}"#,
            2,
            "mixes errors with whole attempts",
        ),
        (
            r#"{"@1": {"id": "@2", "errors": $1}}"#,
            2,
            "make them agree",
        ),
        (
            r#"{"id": "@1", "errors": {"line": [14, 15]}}"#,
            0,
            "read as one range",
        ),
        (r#"{"@1": $1, "@1": []}"#, 0, "occurs twice"),
        (
            r#"{"id": "@1", "errors": {"type": ["E4"], "line": [14, 15]}}"#,
            2,
            "lists of one length",
        ),
        (
            r#"{"id": "@1", "found": $1, "script": "make"}"#,
            0,
            "`found` is not read",
        ),
        (
            "id,errors\n@1,[{'line': 14\n",
            2,
            "not JSON or a Python literal",
        ),
        (
            "id,errors,script\n@1,[{'line': 14,make\n",
            0,
            "not JSON or a Python literal",
        ),
    ] {
        score(&place, saved).assert(code, message);
    }
}
