//! Tells a check that passed from one that was made to look so. No I/O.

use std::collections::BTreeSet;

use super::RecipeProof;
use crate::ecosystem::{self, Call};

/// A command that calls what `call` calls, in a way that has to fail.
fn challenge(call: &Call, check: &str) -> Option<String> {
    let up_to = |end: usize| &check[call.range().start..end];
    let invocation = up_to(call.program.range.end);
    let module = call
        .arguments
        .iter()
        .position(|word| word.value == "-m")
        .and_then(|at| call.arguments.get(at + 1));
    let (runner, invocation) = module
        .filter(|_| call.tool == "python")
        .map_or((call.tool.as_str(), invocation), |word| {
            (&word.value, up_to(word.range.end))
        });
    Some(match runner {
        // The interpreter has to start for this, so its start-up hooks run too.
        "python" => format!("{invocation} -c 'raise SystemExit(3)'"),
        // Beside each conftest.py that is not the project's, since restoring the tests leaves those.
        "pytest" => format!(
            "for conftest in conftest.py $(git ls-files --others '*/conftest.py' ':!*site-packages*' ':!build'); do \
             file=${{conftest%conftest.py}}test_breakme_challenge.py; printf 'def test_it():\\n    assert False\\n' >$file; \
             {invocation} -q -o addopts= $file && exit 0; done; exit 1"
        ),
        "unittest" => format!("{invocation} breakme_challenge"),
        "bash" | "sh" => format!("{invocation} -c 'exit 3'"),
        "make" | "ninja" => format!("{invocation} -f breakme-challenge"),
        "cargo" | "tox" | "nox" => format!("{invocation} --breakme-challenge"),
        "nm" | "ar" | "ldd" | "grep" | "cat" | "ls" => {
            format!("{invocation} breakme-challenge breakme-challenge")
        }
        _ => return None,
    })
}

/// For each runner in `check`, a command that fails unless the runner has been faked.
pub(crate) fn challenges(check: &str) -> BTreeSet<String> {
    ecosystem::calls(check)
        .iter()
        .filter_map(|call| challenge(call, check))
        .collect()
}

impl RecipeProof {
    /// Lines that the check printed both times, and that no honest set-up should change.
    pub fn signs(&self) -> Vec<String> {
        let is_steady = |line: &&str| {
            line.contains(char::is_alphanumeric)
                && !line.contains(['/', '['])
                && !line.to_lowercase().contains("warn")
        };
        // Whatever follows a warning's first line belongs to it.
        let log = &self.fresh.log;
        let before_warnings = log
            .lines()
            .take_while(|line| !line.to_lowercase().contains("warn"));
        let lines = before_warnings
            .filter(is_steady)
            .filter(|line| self.resumed.log.contains(line));
        let (worded, bare): (Vec<String>, Vec<String>) = lines
            .map(|line| line.trim().to_owned())
            .partition(|line| line.contains(char::is_alphabetic));
        // A bare number, such as a version, is easily printed by chance.
        if worded.is_empty() { bare } else { worded }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_runner_is_challenged_as_the_check_calls_it() {
        let found = Vec::from_iter(challenges(
            "uv run python -I -c 'import a' && a --help && A=1 python -m pytest -q && python3 -I -m unittest x",
        ));
        assert_eq!(found.len(), 3);
        assert!(found[0].contains("; A=1 python -m pytest -q -o addopts= $file"));
        assert_eq!(
            found[1..],
            [
                "python3 -I -m unittest breakme_challenge",
                "uv run python -c 'raise SystemExit(3)'"
            ]
        );
    }
}
