//! Running a crate's tests, and reading what they print.

use std::collections::BTreeSet;

use regex::regex;

use crate::ecosystem::interface::{
    BUILDING_TEST_SECONDS, CheckSearch, Found, FoundCheck, MOST_EXCLUSIONS, TIMED_OUT,
};
use crate::text::patterns::captures;

/// Cargo reports each test program apart, in a fixed order.
pub(super) fn passed_count(output: &str) -> Option<String> {
    captures(regex!(r"(?mR)^test result: (ok\. [1-9]\d* passed)"), output)
        .into_iter()
        .next()
}

/// The command that skips what failed in `output`.
fn without_failures(output: &str) -> Option<String> {
    let failing = BTreeSet::from_iter(captures(
        regex!(r"(?mR)^test ([\w:]+) \.\.\. FAILED"),
        output,
    ));
    let skips = String::from_iter(failing.iter().map(|name| format!(" --skip {name}")));
    (1..=MOST_EXCLUSIONS)
        .contains(&failing.len())
        .then(|| format!("cargo test --{skips}"))
}

pub(super) async fn find(search: &mut CheckSearch<'_>) -> Found {
    let (code, output) = search
        .probe
        .run("cargo test --no-fail-fast", BUILDING_TEST_SECONDS)
        .await?;
    match (code, passed_count(&output)) {
        (0, expect @ Some(_)) => Ok(Some(FoundCheck {
            run: "cargo test".to_owned(),
            expect,
        })),
        (TIMED_OUT, _) => Ok(None),
        _ => {
            let narrower = without_failures(&output)
                .into_iter()
                .chain(["cargo test --lib".to_owned()]);
            search
                .first_passing(narrower.collect(), BUILDING_TEST_SECONDS)
                .await
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_few_failures_are_named() {
        assert_eq!(
            without_failures("test a::b ... FAILED\n").unwrap(),
            "cargo test -- --skip a::b"
        );
    }

    #[test]
    fn a_program_without_tests_is_passed_over() {
        let output = "test result: ok. 0 passed; 0 failed\ntest result: ok. 7 passed; 0 failed";
        assert_eq!(passed_count(output).unwrap(), "ok. 7 passed");
    }
}
