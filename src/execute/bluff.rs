//! Tells a check that passed from one that was made to look so. No I/O.

use std::collections::BTreeSet;

use super::RecipeProof;
use crate::ecosystem::{self};

/// For each runner in `check`, a command that fails unless the runner has been faked.
pub(crate) fn challenges(check: &str) -> BTreeSet<String> {
    ecosystem::calls(check)
        .iter()
        .filter_map(|call| ecosystem::challenge(call, check))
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
