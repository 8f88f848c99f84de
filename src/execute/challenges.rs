//! Commands that tell a check's runner from one that was faked. No I/O.

use std::collections::BTreeSet;

use crate::ecosystem;

/// For each runner in `check`, a command that fails unless the runner has been faked.
pub(crate) fn challenges(check: &str) -> BTreeSet<String> {
    ecosystem::calls(check)
        .iter()
        .filter_map(|call| ecosystem::challenge(call, check))
        .collect()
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
