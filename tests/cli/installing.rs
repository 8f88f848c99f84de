//! What an installed breakme owes its surroundings: shells, `man`, terminals, pipes and other crates.

use std::process::{Command, Stdio};

use breakme::{Dataset, Error, ErrorType, Generator, Metric, Mutation};
use serde_json::json;

use crate::harness::{Outcome, Place, place_with_docker};

/// The commands that `--help` lists.
fn commands(place: &Place) -> Vec<String> {
    let help = place.run(&["--help"]).stdout;
    let lines = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = lines
        .take_while(|line| !line.is_empty())
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name));
    let names = Vec::from_iter(names.map(str::to_owned));
    assert!(names.len() > 20, "{help}");
    names
}

#[test]
fn every_command_has_its_help_and_its_man_page() {
    let place = Place::without_engine();
    place.write("man/other.1", "kept");
    place.run(&["man", "--out=man"]).assert(0, "breakme.1");
    assert_eq!(place.read("man/other.1"), "kept");
    for name in commands(&place) {
        let example = format!("  breakme {name}");
        Outcome::of(&mut place.command(&[&name, "--help"])).assert(0, &example);
        assert!(
            place
                .read(&format!("man/breakme-{name}.1"))
                .contains(&example)
        );
        assert!(
            place
                .read("man/breakme.1")
                .contains(&format!("breakme\\-{name}(1)"))
        );
    }
    place
        .run(&["man", "--out=man/other.1"])
        .assert(2, "other.1");
}

#[test]
fn bash_completes_commands_flags_and_values() {
    let place = Place::without_engine();
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script = place.run(&["completions", shell]);
        assert!(
            !script
                .assert(0, "mutators")
                .stdout
                .contains("harbor-verify")
        );
        place.write(shell, script.stdout);
    }
    let complete = |line: &str| {
        place.shell(&format!(
            "source ./bash; COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _breakme breakme \"${{COMP_WORDS[-1]}}\" \"${{COMP_WORDS[-2]}}\"; echo \"${{COMPREPLY[*]}}\""
        ))
    };
    assert_eq!(complete("breakme gen"), "generate");
    assert_eq!(complete("breakme score --no-e"), "--no-execute");
    assert_eq!(complete("breakme score --judge ex"), "exact");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let place = Place::without_engine();
    place.copy("tests/stored/dataset-1", "d");
    place.copy("tests/stored/run-1", "run");
    place.write(
        "few.jsonl",
        place.read("run/predictions.jsonl").lines().next().unwrap(),
    );
    for (line, code) in [
        ("--help", 0),
        ("completions bash", 0),
        ("mutators", 0),
        ("show d", 0),
        ("verify d", 0),
        ("parse d/documents/wordfreq/README.md --json", 0),
        ("score d few.jsonl --no-execute", 0),
        ("show absent", 2),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = place.command(&Vec::from_iter(line.split(' ')));
        command.stdout(writer.try_clone().unwrap()).stderr(writer);
        assert_eq!(command.status().unwrap().code(), Some(code), "{line}");
    }
}

/// What breakme prints on a terminal with these `variables`.
fn on_terminal(place: &Place, variables: &str, arguments: &str) -> String {
    let line = format!("{variables} \"$BREAKME\" {arguments}");
    let shown = Outcome::of(
        Command::new("script")
            .args(["--quiet", "--return", "--command", &line, "/dev/null"])
            .current_dir(place.path(""))
            .env("BREAKME", env!("CARGO_BIN_EXE_breakme"))
            .env("BREAKME_CACHE", place.path("cache"))
            .env("TERM", "xterm")
            .env_remove("NO_COLOR")
            .stdin(Stdio::null()),
    );
    shown.assert(0, "").stdout.clone()
}

#[test]
#[cfg(target_os = "linux")]
fn progress_and_colour_suit_where_they_go() {
    let place = place_with_docker!();
    let styles = regex::Regex::new("\x1b\\[[0-9;]*m").unwrap();
    assert!(styles.is_match(&on_terminal(&place, "", "--help")));
    assert!(!on_terminal(&place, "NO_COLOR=1", "--help").contains('\x1b'));

    place.project(
        "mill",
        &["mkdir out", "cd out", "touch made"],
        "test -f out/made",
        "",
    );
    let generate = "generate mill.toml --out=d --errors=1 --mutators=wrong-directory --force";
    let stage = "mill: proving the recipe";
    let bars = on_terminal(&place, "NO_COLOR=1", generate);
    assert!(
        bars.contains("\x1b[2K") && !bars.contains(stage) && !styles.is_match(&bars),
        "{bars:?}"
    );
    let plain = on_terminal(&place, "TERM=dumb", generate);
    assert!(
        plain.contains(stage) && !plain.contains('\x1b'),
        "{plain:?}"
    );
    let piped = place.run(&Vec::from_iter(generate.split(' ')));
    assert!(piped.stderr.lines().any(|line| line == stage));
    assert!(!(piped.stderr + &piped.stdout).contains(['\x1b', '\r']));
}

fn as_a_user_of_the_library() {
    let change = |from: &'static str, to: &'static str| {
        move |step: &breakme::Command| {
            (step.text() == from).then(|| Mutation::replace(to, format!("It says `{to}`.")))
        }
    };
    let generator = Generator::new(["mill.toml"])
        .without_builtin_mutators()
        .mutator("capital", ErrorType::E4, change("cd out", "cd Out"))
        .mutator(
            "misspelled",
            ErrorType::E2,
            change("touch made", "tuoch made"),
        )
        .mutator(
            "harmless",
            ErrorType::E2,
            change("mkdir out", "mkdir -p out"),
        )
        .mutator(
            "elsewhere",
            ErrorType::E8,
            change("mkdir out", "curl https://example.org"),
        );
    // From within another runtime, as a server would.
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let dataset = runtime.block_on(async { generator.generate("d") }).unwrap();
    let errors = json!([{"type": "E4", "line": 5, "fix": "cd ./out"}]);
    let answer = json!({"id": dataset.ids().next(), "errors": errors, "script": "mkdir out; touch out/made"});
    std::fs::write("answers.jsonl", answer.to_string()).unwrap();
    let scores = dataset.score("answers.jsonl").unwrap();
    let metrics = [
        Metric::LocalizationPrecision,
        Metric::LocalizationRecall,
        Metric::FixAccuracy,
        Metric::PassAt1,
    ];
    assert_eq!(
        metrics.map(|metric| scores.get(metric)),
        [1.0, 0.5, 0.5, 1.0].map(Some)
    );
}

#[test]
fn the_library_proves_custom_mutators_and_scores_their_dataset() {
    // The library takes its cache from the environment, so it gets a process of its own.
    if std::env::var_os("BREAKME_AS_A_USER").is_some() {
        return as_a_user_of_the_library();
    }
    let place = place_with_docker!();
    place.project(
        "mill",
        &["mkdir out", "cd out", "touch made"],
        "test -f out/made",
        "",
    );
    Outcome::of(
        Command::new(std::env::current_exe().unwrap())
            .args(["--nocapture", "the_library_proves_custom_mutators"])
            .current_dir(place.path(""))
            .env("BREAKME_AS_A_USER", "1")
            .env("BREAKME_CACHE", place.path("cache")),
    )
    .assert(0, "1 passed")
    .assert(
        0,
        "what elsewhere proposes for line 4 is left out: it adds a host",
    );
    place.run(&["verify", "d"]).assert(0, "");
    let [instance] = &place.read_lines("d/instances.jsonl")[..] else {
        panic!("two proven faults make one instance");
    };
    let label = |at: usize| {
        ["mutator", "type", "fix"].map(|field| instance["faults"][at][field].as_str().unwrap())
    };
    assert_eq!(
        [label(0), label(1)],
        [
            ["capital", "E4", "cd out"],
            ["misspelled", "E2", "touch made"]
        ]
    );
    assert_eq!(
        place.read_lines("d/rejected.jsonl")[0]["faults"][0]["mutator"],
        "harmless"
    );
}

#[test]
fn the_library_scores_as_the_command_does() {
    let place = Place::without_engine();
    place.copy("datasets/core", "d");
    let instances = place.read_lines("d/instances.jsonl");
    let answers = instances
        .iter()
        .step_by(3)
        .map(|own| format!("{}\n", json!({"id": own["id"], "errors": own["faults"]})));
    place.write("answers.jsonl", String::from_iter(answers));
    let printed = place
        .run(&["score", "d", "answers.jsonl", "--no-execute", "--json"])
        .json();
    let dataset = Dataset::open(place.path("d")).unwrap();
    let scores = dataset
        .score_without_executing(place.path("answers.jsonl"))
        .unwrap();
    let recall = scores.get(Metric::LocalizationRecall).unwrap();
    assert!((printed["localization"]["recall"].as_f64().unwrap() - recall).abs() < 1e-9);
    assert!(
        scores
            .interval(Metric::LocalizationRecall)
            .unwrap()
            .contains(&recall)
    );
    assert_eq!(
        (scores.get(Metric::PassAt1), &printed["missing"]),
        (None, &json!(scores.missing()))
    );
    assert_eq!(dataset.ids().len(), instances.len());
}

#[test]
fn the_library_refuses_bad_input_before_any_work() {
    let place = Place::without_engine();
    let generator = || Generator::new([place.path("absent.toml")]);
    let named = |name: &str| generator().mutator(name, ErrorType::E1, |_| None);
    for (generator, says) in [
        (generator(), "absent.toml"),
        (generator().errors(11), "at most 10"),
        (generator().instances(0), "at least one"),
        (Generator::new([""; 0]), "give a recipe"),
        (named("missing-cd"), "cannot name"),
        (named("a/b"), "cannot name"),
        (
            named("twice").mutator("twice", ErrorType::E2, |_| None),
            "cannot name",
        ),
    ] {
        let error = generator.generate(place.path("d")).unwrap_err();
        assert!(
            matches!(&error, Error::Input(message) if message.contains(says)),
            "{error}"
        );
    }
    assert!(matches!(
        Dataset::open(place.path("d")),
        Err(Error::Input(_))
    ));
}
