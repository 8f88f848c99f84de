//! The datasets in `datasets/`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::harness::Place;

/// The dataset's copy of a recipe, which has to be the one in `repos`.
fn current_recipe(place: &Place, name: &str, make_target: &str) -> String {
    let [shipped, source] =
        ["d/recipes", "repos"].map(|folder| place.read(&format!("{folder}/{name}.toml")));
    assert_eq!(shipped, source, "run `make {make_target}`");
    shipped
}

#[test]
fn core_verifies_and_meets_its_targets() {
    let place = Place::without_engine();
    place.copy("datasets/core", "d");
    place.copy("repos", "repos");
    place.run(&["verify", "d"]).assert(0, "instances verified");
    let mut instances = place.read_lines("d/instances.jsonl");
    instances.retain(|instance| faults_of(instance).len() == 2);
    let faults = Vec::from_iter(instances.iter().flat_map(faults_of));
    let projects = |split: &str| {
        BTreeSet::from_iter(
            instances
                .iter()
                .filter(|it| it["split"] == split)
                .map(|it| it["repo"].as_str().unwrap()),
        )
    };
    let (dev, test) = (projects("dev"), projects("test"));
    assert!(instances.len() >= 500 && test.len() >= 15 && dev.len() + test.len() >= 25);
    assert!(BTreeSet::from_iter(faults.iter().map(|fault| fault["id"].as_str())).len() >= 200);
    for code in ["E1", "E2", "E4", "E6", "E7", "E8"] {
        let share = share(&faults, |fault| fault["type"] == code);
        assert!(
            share > 0.0 && share <= 0.35 && (share >= 0.08 || code == "E8"),
            "{code}: {share}"
        );
    }
    let mut registries = BTreeSet::new();
    for name in dev.union(&test) {
        let shipped = current_recipe(&place, name, "dataset-core");
        registries.insert(
            shipped
                .split("source = \"")
                .nth(1)
                .unwrap()
                .split(':')
                .next()
                .unwrap()
                .to_owned(),
        );
    }
    assert_eq!(Vec::from_iter(registries), ["crate", "deb", "pypi"]);
}

fn hard() -> (Place, Vec<Value>) {
    let place = Place::without_engine();
    place.copy("datasets/hard", "d");
    let instances = place.read_lines("d/instances.jsonl");
    (place, instances)
}

fn faults_of(instance: &Value) -> &[Value] {
    instance["faults"].as_array().unwrap()
}

fn share(all: &[&Value], has_it: impl Fn(&Value) -> bool) -> f64 {
    all.iter().filter(|one| has_it(one)).count() as f64 / all.len() as f64
}

#[test]
fn hard_verifies_and_has_the_recipes_that_the_makefile_lists() {
    let (place, instances) = hard();
    place.breakme("verify d").assert(0, "instances verified");
    place.copy("repos", "repos");
    let projects = BTreeSet::from_iter(instances.iter().map(|it| it["repo"].as_str().unwrap()));
    let listed = include_str!("../../Makefile").split("HARD_RECIPES :=");
    let listed = listed.last().unwrap().split("QUICK :=").next().unwrap();
    let listed = listed.split_whitespace().filter(|word| *word != "\\");
    assert_eq!(BTreeSet::from_iter(listed), projects);
    for name in projects {
        current_recipe(&place, name, "dataset");
    }
    assert!(place.read("d/README.md").contains("- quick: "));
}

#[test]
fn hard_has_its_size_and_its_mix() {
    let (_, instances) = hard();
    let of_level =
        |level| Vec::from_iter(instances.iter().filter(|it| faults_of(it).len() == level));
    for (level, least) in [(0, 32), (2, 160), (4, 32), (8, 16)] {
        assert!(of_level(level).len() >= least, "level {level}");
    }
    let distinct = |all: &[&Value], field: &str| {
        BTreeSet::from_iter(all.iter().map(|one| one[field].as_str())).len()
    };
    let all = Vec::from_iter(instances.iter().flat_map(faults_of));
    assert!(distinct(&all, "id") >= 128 && distinct(&all, "type") == 6);
    assert!(instances.iter().all(|it| it["decoys"][0].is_object()));

    let pairs = of_level(2);
    assert!(distinct(&pairs, "repo") >= 16);
    assert!(share(&pairs, |it| it["steps"].as_array().unwrap().len() >= 8) > 0.5);
    let faults = Vec::from_iter(pairs.iter().flat_map(|it| faults_of(it)));
    let is_command = |it: &Value| it["family"].as_str().is_none_or(|name| name == "command");
    assert!(share(&faults, is_command) <= 0.5);
    assert!(share(&faults, |it| it["difficulty"]["distance"] != 0) >= 0.5);
    assert!(share(&faults, |it| it["difficulty"]["silent"] == true) >= 0.25);
    for split in ["dev", "test"] {
        let own = Vec::from_iter(instances.iter().filter(|it| it["split"] == split));
        assert!(
            share(&own, |it| it["needs_readme"] == true) >= 0.9,
            "{split}"
        );
    }
}

#[test]
fn hard_defeats_the_shortcuts() {
    let (place, instances) = hard();
    let blank = |it: &Value| json!({"id": it["id"], "errors": []}).to_string() + "\n";
    place.write(
        "blank.jsonl",
        String::from_iter(instances.iter().map(blank)),
    );
    let floors = |flags: &str| {
        place
            .breakme(&format!("score d blank.jsonl --no-execute --json {flags}"))
            .json()
    };
    let (of_all, of_pairs) = (floors("--level=0,2,4,8"), floors("--level=2"));
    for (agent, most) in [
        ("flag-all", 0.40),
        ("lookup", 0.45),
        ("sibling-diff", 0.45),
        ("published-diff", 0.45),
        ("missing-name", 0.60),
        ("first-failure", 0.60),
    ] {
        let f1 = |scores: &Value| {
            scores["floors"][agent]["localization"]["f1"]
                .as_f64()
                .unwrap()
        };
        assert!(f1(&of_pairs) <= most, "{agent}: {}", f1(&of_pairs));
        // A floor does not depend on which other instances are scored.
        assert_eq!(
            f1(&of_pairs),
            f1(&of_all["breakdowns"]["level"]["2"]),
            "{agent}"
        );
    }
}
