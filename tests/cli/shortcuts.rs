//! The built-in agents that blame steps without understanding them.

use crate::harness::{Place, place_with_docker};

#[test]
fn each_shortcut_finds_the_faults_that_it_is_made_for_and_is_a_floor() {
    let place = place_with_docker!();
    for name in ["kiln", "mill"] {
        place.project(
            name,
            &["mkdir out", "bash scripts/seed.sh", "touch out/made"],
            "test -e sown -a -e out/made",
            "",
        );
        place.write(&format!("{name}/scripts/seed.sh"), "touch sown\n");
    }
    place
        .breakme("generate . --out=d --errors=1 --controls --mutators=wrong-file-path")
        .assert(0, "4 instances");
    // The first two blame a step of a clean control as well.
    for (agent, precision) in [
        ("lookup", 0.5),
        ("sibling-diff", 0.5),
        ("published-diff", 1.0),
        ("missing-name", 1.0),
        ("first-failure", 1.0),
    ] {
        let scores = place
            .breakme(&format!("run d --agent={agent} --out={agent} --json"))
            .json();
        let own = &scores["localization"];
        assert_eq!(
            [&own["recall"], &own["precision"]],
            [1.0, precision],
            "{agent}"
        );
        assert_eq!(
            scores["floors"][agent]["localization"]["f1"], own["f1"],
            "{}",
            scores["floors"]
        );
        assert!(place.read("d/README.md").contains(agent));
    }
}

#[test]
fn the_shortcuts_that_learn_from_other_instances_are_strong_on_core() {
    let place = Place::without_engine();
    place.copy("datasets/core", "d");
    let mut instances = place.read_lines("d/instances.jsonl");
    instances.truncate(1);
    place.write(
        "answers.jsonl",
        format!("{{\"id\": {}, \"errors\": []}}", instances[0]["id"]),
    );
    let floors = &place
        .breakme("score d answers.jsonl --no-execute --json")
        .json()["floors"];
    for (agent, least) in [("lookup", 0.78), ("sibling-diff", 0.85)] {
        assert!(
            floors[agent]["localization"]["f1"].as_f64() >= Some(least),
            "{floors}"
        );
    }
}
