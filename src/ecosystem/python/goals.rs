//! The state that an install or an activation is there to reach.

use std::collections::BTreeSet;

use super::packaging;
use super::pip::{self, InstallArgument};
use crate::ecosystem::interface::{Call, Facts, Goal, normalize_name};
use crate::text::shell::quote;

/// With these, packages go where the step's own Python need not look.
const ELSEWHERE: &[&str] = &[
    "-t", "--target", "--prefix", "--root", "--system", "-p", "--python",
];

/// The Pythons for which `call` may install, as words of the shell.
fn interpreters(call: &Call) -> String {
    let named = call
        .wrappers
        .iter()
        .map(|word| word.value.as_str())
        .find(|word| word.contains("python") && !word.contains('='));
    let beside = call
        .program
        .value
        .rsplit_once('/')
        .map(|(folder, _)| format!("{folder}/python"));
    match named.map(str::to_owned).or(beside) {
        Some(python) => python,
        None if call.is_wrapped_by("uv") => "python .venv/bin/python".to_owned(),
        // An environment without pip leaves `pip` to be the system's.
        None => format!(
            "python \"$(dirname \"$(command -v {})\")/python3\"",
            quote(&call.program.value)
        ),
    }
}

/// Succeeds if one of those has each package that follows it.
fn has_packages(call: &Call, precondition: &str) -> String {
    let ask = format!(
        "{precondition}for python in {}; do \"$python\" -c \"$0\" \"$@\" && exit; done; exit 1",
        interpreters(call)
    );
    format!(
        "bash -c {} {}",
        quote(&ask),
        quote(include_str!("is_installed.py"))
    )
}

/// What the project's own files make `call` install.
fn listed_by_project(call: &Call, facts: &Facts) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for (word, argument) in pip::install_arguments(call) {
        match argument {
            InstallArgument::RequirementsFile => {
                names.extend(packaging::listed_in(facts, &word.value))
            }
            InstallArgument::Local {
                path: "." | "./",
                extras,
            } => {
                names.extend(packaging::declared_name(facts).map(|name| normalize_name(&name)));
                if !call.has(&["--no-deps"]) {
                    names.extend(packaging::needed_with(
                        facts,
                        &Vec::from_iter(extras.split(',').map(str::trim)),
                    ));
                }
            }
            _ => {}
        }
    }
    names
}

pub(super) fn of_call(call: &Call, facts: &Facts) -> Vec<Goal> {
    if call.intent.activates.is_some() {
        let test = "command python -c 'import sys; sys.exit(sys.prefix == sys.base_prefix and \"no environment is active\")'";
        return vec![Goal {
            test: test.to_owned(),
            names: None,
        }];
    }
    let is_managed = ["poetry", "pipenv", "pdm"]
        .iter()
        .any(|tool| call.is_wrapped_by(tool));
    let goes_elsewhere = call
        .arguments
        .iter()
        .any(|word| ELSEWHERE.contains(&word.value.split('=').next().unwrap_or("")));
    if !call.is("pip", "install") || is_managed || goes_elsewhere {
        return Vec::new();
    }
    let named = call
        .intent
        .packages
        .iter()
        .map(|package| normalize_name(&package.name));
    vec![
        Goal {
            test: has_packages(call, ""),
            names: Some(named.collect()),
        },
        // In a subfolder, the step's paths are not the files that were read.
        Goal {
            test: has_packages(call, "[[ -d .git ]] || exit 0; "),
            names: Some(listed_by_project(call, facts)),
        },
    ]
}
