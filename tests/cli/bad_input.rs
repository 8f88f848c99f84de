//! Refusals that need no Docker.

use crate::harness::Place;

#[test]
fn a_missing_engine_is_infrastructure() {
    let place = Place::without_engine();
    place.project("tiny", &["make"], "false", "");
    for arguments in [
        &["generate", "tiny.toml", "--out", "d"][..],
        &["demo"],
        &["doctor"],
        &["clean"],
    ] {
        place
            .run(arguments)
            .assert(3, "no Docker engine answers")
            .assert(3, "DOCKER_HOST");
    }
}

#[test]
fn bad_arguments_are_bad_input() {
    let place = Place::without_engine();
    place.write("empty/notes.txt", "mine");
    place.write("broken.toml", "source = 'x'\ndocument = \n");
    for (arguments, message) in [
        (&["parse", "absent.md"][..], "absent.md"),
        (&["generate", "empty", "--out", "d"], "holds no recipe"),
        (&["generate", "broken.toml", "--out", "d"], "line 2"),
        (
            &["generate", "broken.toml", "--out", "empty"],
            "not a breakme dataset",
        ),
        (
            &["generate", "broken.toml", "--out", "d", "--shard", "2/2"],
            "I from 0 to N-1",
        ),
        (&["verify", "empty"], "not a dataset"),
        (&["verify", "empty", "--frozen"], "--rerun"),
    ] {
        place.run(arguments).assert(2, message);
    }
    assert_eq!(std::fs::read_dir(place.path("empty")).unwrap().count(), 1);
}

#[test]
fn every_type_has_at_least_two_mutators() {
    let mutators = Place::without_engine().run(&["mutators", "--json"]).json();
    for error_type in ["E1", "E2", "E4", "E6", "E7", "E8"] {
        assert!(
            mutators
                .as_array()
                .unwrap()
                .iter()
                .filter(|mutator| mutator["type"] == error_type)
                .count()
                >= 2,
            "{error_type}"
        );
    }
}
