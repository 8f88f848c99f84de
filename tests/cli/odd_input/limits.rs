//! Input on both sides of each limit, and input that is built to be slow.

use std::process::Command;

use serde_json::json;

use super::{place_with_dataset, words};
use crate::harness::{Outcome, Place};

/// Runs breakme with 3 GiB of memory and two minutes of processor time.
pub(super) fn capped(place: &Place, arguments: &str) -> Outcome {
    let breakme = place.command(&words(arguments));
    let mut command = Command::new("bash");
    command
        .args(["-c", "ulimit -d 3145728 -t 120; exec \"$@\"", "-"])
        .arg(breakme.get_program())
        .args(breakme.get_args())
        .envs(
            breakme
                .get_envs()
                .filter_map(|(name, value)| Some((name, value?))),
        )
        .current_dir(place.path(""));
    Outcome::of(&mut command)
}

const ID: &str = "912f10ce51db0195";
const PARSE: &str = "parse p/README.md --json";
const ADD: &str = "add p --dry-run --repair";
const AUDIT: &str = "audit p/README.md --json";
const SCORE: &str = "score d p/README.md --no-execute";
const GENERATE: &str = "generate p/README.md --out=new";

fn place() -> Place {
    let place = place_with_dataset();
    place.write("p/setup.py", "");
    place
}

fn run_on(place: &Place, command: &str, input: &str) -> Outcome {
    place.write("p/README.md", input);
    capped(place, command)
}

fn fenced(script: &str) -> String {
    format!("```sh\n{script}\n```\n")
}

fn trajectory(turns: usize, commands: &[&str]) -> String {
    let actions = Vec::from_iter(commands.iter().map(|command| json!({"command": command})));
    let turn = json!({"role": "assistant", "extra": {"actions": actions}});
    json!({"messages": vec![turn; turns]}).to_string()
}

fn nested(depth: usize) -> String {
    "[".repeat(depth) + &"]".repeat(depth)
}

fn padded(text: &str, size: usize) -> String {
    text.to_owned() + &" ".repeat(size - text.len())
}

/// A command, its limit, input of any size, and what is said only past the limit.
type Edge = (&'static str, usize, fn(usize) -> String, &'static str);

#[track_caller]
fn try_both_sides(edges: &[Edge]) {
    let place = place();
    for (command, limit, input, says) in edges {
        for size in [*limit, limit + 1] {
            let outcome = run_on(&place, command, &input(size));
            let is_said = outcome.stdout.contains(says) || outcome.stderr.contains(says);
            assert!(
                (0..=3).contains(&outcome.code) && is_said == (size > *limit),
                "{says} at {size}: {}: {:.600}",
                outcome.code,
                outcome.stderr
            );
        }
    }
}

#[test]
fn the_small_limits_are_where_the_manual_says() {
    try_both_sides(&[
        (PARSE, 100, |n| ">".repeat(n) + " a", "more than 100 deep"),
        (ADD, 100, |n| "- ".repeat(n) + "a", "more than 100 deep"),
        (
            PARSE,
            4096,
            |n| fenced(&format!("make {}", "a".repeat(n - 5))),
            "[]",
        ),
        (
            PARSE,
            200,
            |n| fenced(&("make \\\n".repeat(n - 1) + "make")),
            "\"make\"",
        ),
        (AUDIT, 127, nested, "recursion limit"),
        (GENERATE, 80, |n| format!("a = {}", nested(n)), "recursion"),
        (
            GENERATE,
            200,
            |n| {
                let steps = "{ line = 1, text = 'a' },".repeat(n);
                format!("source = '.'\ndocument = 'a'\ncheck.run = 'a'\nsteps = [{steps}]")
            },
            "more than 200 steps",
        ),
        (
            SCORE,
            1000,
            |n| json!({"id": ID, "errors": vec![json!({"line": 1}); n]}).to_string(),
            "over 1000 errors",
        ),
        (
            AUDIT,
            2000,
            |n| trajectory(1, &[&"ls;".repeat(n)]),
            "past the limits",
        ),
        (
            AUDIT,
            256 << 10,
            |n| trajectory(1, &[&"a".repeat(n)]),
            "past the limits",
        ),
        (
            AUDIT,
            100,
            |n| trajectory(1, &vec!["ls"; n]),
            "only the first 100",
        ),
    ]);
    let place = place();
    capped(&place, "parse /dev/zero").assert(2, "limit of 8 MiB");
    place.shell("sed -i 's/^{/{\"repeats\": 1001,/; /^ .*\"repeats\"/s/repeats/was/' r/run.json");
    capped(&place, "score d r").assert(2, "more than 1000 repeats");
}

#[test]
#[ignore = "reads gigabytes; `make test-limits` runs it"]
fn the_large_limits_are_where_the_manual_says() {
    try_both_sides(&[
        (PARSE, 8 << 20, |n| padded("a", n), "limit of 8 MiB"),
        (GENERATE, 8 << 20, |n| padded("", n), "limit of 8 MiB"),
        (
            ADD,
            5000,
            |n| fenced(&"pip install .\n".repeat(n)),
            "more than 5000 commands",
        ),
        (
            AUDIT,
            20_000,
            |n| trajectory(n, &["pytest"]),
            "more than 20000 steps",
        ),
        (
            AUDIT,
            128 << 20,
            |n| padded(&trajectory(1, &["ls"]), n),
            "limit of 128 MiB",
        ),
        (SCORE, 1 << 30, |n| padded("{}", n), "limit of 1024 MiB"),
        (
            SCORE,
            1_000_000,
            |n| "{}\n".repeat(n),
            "over 1000000 entries",
        ),
        (
            SCORE,
            1_000_000,
            |n| format!("id\n{}", "a\n".repeat(n)),
            "over 1000000 entries",
        ),
    ]);
}

/// Work that grows with the square of any of these would take hours.
#[test]
#[ignore = "takes minutes; `make test-limits` runs it"]
fn input_that_is_built_to_be_slow_stays_within_the_caps() {
    let place = place();
    let many = |part: &str| part.repeat((2 << 20) / part.len());
    let indented = |mark: &str| String::from_iter((0..2000).map(|n| " ".repeat(n) + mark));
    let requirements = String::from_iter((0..4999).map(|n| format!("pip install -r {n}\n")));
    let command = |text: String| (AUDIT, trajectory(1, &[&text]));
    let commands = |text: String| (AUDIT, trajectory(20, &[&text]));
    let answer = |field: &str, text: String| (SCORE, json!({"id": ID, field: text}).to_string());
    let inputs = [
        (PARSE, many(">")),
        (PARSE, many("[") + &many("]")),
        (PARSE, many("*a _")),
        (PARSE, many("<div>")),
        (PARSE, many("<pre><code>") + "</code></pre>"),
        (PARSE, many("<summary>\n\n") + "</summary>"),
        (PARSE, many("<code>make a</code> ")),
        (PARSE, many("a:\n$ make\n")),
        (PARSE, fenced(&many(&("if a\n".repeat(150) + "fi (\n")))),
        (PARSE, fenced(&("if a\n".repeat(100) + &many("fi ")))),
        (PARSE, fenced(&many("echo (\"\n"))),
        (PARSE, fenced(&many("cat <<A\n"))),
        (PARSE, fenced(&many("a # \\\n"))),
        ("parse README.rst --json", indented(".. note::\n")),
        ("parse README.rst --json", indented("- a::\n")),
        ("parse README.rst --json", many("A ``a `b =c run 'd ")),
        (ADD, fenced(&requirements)),
        command(many("$(")),
        command(format!("cat <<A\n{}\nA", many("$a x"))),
        command(format!("rm {}", "a ".repeat(100_000))),
        commands("$(".repeat(660) + &")".repeat(660)),
        commands("a|".repeat(2000)),
        commands("cat <<A ".repeat(1000)),
        commands("cd a;rm b;".repeat(1000)),
        commands("[[ a =~ (".repeat(660)),
        (AUDIT, trajectory(20_000, &["cd abcdefgh"])),
        (SCORE, many("{\"a\":[\n")),
        (SCORE, format!("id,fix\n{}", many("a,\"b\nc\"\"\"\n"))),
        (SCORE, format!("id,{}\n{}", many("x"), many("a,b\n"))),
        answer("reply", many("{\"a\":")),
        answer(
            "dockerfile",
            format!("FROM a\nCOPY {}{}", many("a "), many("b")),
        ),
        (GENERATE, many("a.") + "a = 1"),
        (GENERATE, format!("a = {}", many("{a="))),
    ];
    for (command, input) in inputs {
        place.write("README.rst", &input);
        let code = run_on(&place, command, &input).code;
        assert!((0..=2).contains(&code), "{command}: {code}: {input:.80}");
    }
}
