//! What `-v` and `RUST_LOG` show, and what they never do.

use serde_json::json;
use wiremock::ResponseTemplate;

use crate::harness::{Outcome, Place};
use crate::mock_model::{KEY, MockModel, says};

/// Standard error of a score whose judge fails once, and repeats the key as it does.
fn judged(flags: &[&str], rust_log: Option<&str>) -> String {
    let mut place = Place::without_engine();
    let errors = |words: &str| json!([{"error_type": "E1", "error_description": words}]);
    place.write("data/error_gen_sea_kelp/kelp_1/README.md", "Run it.");
    place.write(
        "data/error_gen_sea_kelp/kelp_1/README.json",
        json!({"errors": [{"error_type": "E1", "error_description": "A slip", "golden_answer": "mend"}]}).to_string(),
    );
    place.write(
        "answers.jsonl",
        json!({"id": "kelp_1", "errors": errors("confidential words")}).to_string(),
    );
    let busy = ResponseTemplate::new(503).set_body_string(format!("confidential: {KEY}"));
    let _judge = MockModel::scripted(
        &mut place,
        "OPENAI",
        [busy, says(json!({"is_similar": true}))],
    );
    let arguments = ["score", "data", "answers.jsonl", "--judge=llm", "--json"];
    let mut command = place.command(&[&arguments, flags].concat());
    command
        .env_remove("RUST_LOG")
        .envs(rust_log.map(|filter| ("RUST_LOG", filter)));
    let outcome = Outcome::of(&mut command);
    assert!(outcome.assert(0, "").json().is_object());
    outcome.stderr
}

fn events(stderr: &str) -> Vec<&str> {
    Vec::from_iter(
        stderr
            .lines()
            .filter(|line| line.contains(" DEBUG ") || line.contains(" TRACE ")),
    )
}

#[test]
fn events_show_only_when_asked_for() {
    assert_eq!(events(&judged(&[], None)), [""; 0]);
    assert_eq!(
        events(&judged(&[], Some("breakme::sandbox=trace"))),
        [""; 0]
    );
    for stderr in [
        judged(&["-v"], None),
        judged(&[], Some("breakme::model=debug")),
    ] {
        assert!(stderr.contains("asking the model again"), "{stderr}");
        assert!(!stderr.contains(" TRACE "), "{stderr}");
    }
}

#[test]
fn the_fullest_log_holds_no_key_no_body_and_nothing_from_other_crates() {
    for stderr in [
        judged(&["-vv"], None),
        judged(&[], Some("trace,hyper_util=trace,reqwest=trace")),
    ] {
        assert!(stderr.contains("tokens spent"), "{stderr}");
        assert!(
            !stderr.contains(KEY) && !stderr.contains("confidential"),
            "{stderr}"
        );
        assert!(
            events(&stderr)
                .iter()
                .all(|event| event.contains(" breakme::")),
            "{stderr}"
        );
    }
}
