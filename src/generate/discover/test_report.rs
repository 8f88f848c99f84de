//! Reads what test runners print: how many passed, and which. No I/O.

use std::collections::BTreeSet;

use crate::text::patterns::captures;
use crate::text::shell::quote;

/// Up to this many failures are left out by name; with more, whole files are chosen.
const MOST_EXCLUSIONS: usize = 6;
const MOST_FILES: usize = 8;

/// The words that say how many tests passed, if any did.
pub(super) fn passed(output: &str) -> Option<String> {
    let last = [
        r"\b([1-9]\d* passed)(?:,| in )",
        r"^(Ran [1-9]\d* tests?) in",
        r"(0 tests failed out of [1-9]\d*)",
        r"^# (PASS: +[1-9]\d*)",
        r"^(Ok: +[1-9]\d*)",
    ];
    // Cargo reports each test program apart, in a fixed order.
    let cargo = captures(r"^test result: (ok\. [1-9]\d* passed)", output)
        .into_iter()
        .next();
    cargo.or_else(|| {
        last.iter()
            .find_map(|pattern| captures(pattern, output).pop())
    })
}

/// Arguments that make pytest run only what passed in `output`, which came from `-rpfE`.
pub(super) fn pin_pytest(output: &str, finished: bool) -> Option<String> {
    let file = |id: &String| id.split("::").next().unwrap_or(id).to_owned();
    let passing = captures(r"^PASSED (\S.*)$", output);
    // Without its parameters, an id stands for all its cases.
    let failing = BTreeSet::from_iter(captures(
        r"^(?:FAILED|ERROR|SUBFAIL\S*) ([\w./-]+\.\w+(?:::[\w:.-]+)?)",
        output,
    ));
    if finished && !passing.is_empty() && (1..=MOST_EXCLUSIONS).contains(&failing.len()) {
        let exclude = |id: &String| {
            format!(
                "{} {}",
                if id.contains("::") {
                    "--deselect"
                } else {
                    "--ignore"
                },
                quote(id)
            )
        };
        return Some(failing.iter().map(exclude).collect::<Vec<_>>().join(" "));
    }
    let mut files: Vec<String> = passing.iter().map(file).collect();
    files.dedup();
    files.retain(|file| file.ends_with(".py"));
    // The last file was cut short, and half of the others leaves time to spare.
    files.truncate(if finished {
        files.len()
    } else {
        files.len() / 2
    });
    files.retain(|candidate| !failing.iter().any(|id| file(id) == *candidate));
    let files: BTreeSet<String> = files
        .iter()
        .take(MOST_FILES)
        .map(|file| quote(file))
        .collect();
    (!files.is_empty()).then(|| Vec::from_iter(files).join(" "))
}

/// Arguments that make `cargo test` skip what failed in `output`.
pub(super) fn pin_cargo(output: &str) -> Option<String> {
    let failing = BTreeSet::from_iter(captures(r"^test ([\w:]+) \.\.\. FAILED", output));
    let skips: String = failing
        .iter()
        .map(|name| format!(" --skip {name}"))
        .collect();
    (1..=MOST_EXCLUSIONS)
        .contains(&failing.len())
        .then(|| format!("--{skips}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_read_from_each_runner() {
        for (output, expected) in [
            ("== 12 passed, 1 skipped in 0.3s ==", Some("12 passed")),
            ("Ran 1 test in 0.0s\n\nOK", Some("Ran 1 test")),
            ("Ran 0 tests in 0.0s\n\nOK", None),
            (
                "test result: ok. 0 passed; 0 failed\ntest result: ok. 7 passed; 0 failed",
                Some("ok. 7 passed"),
            ),
            (
                "100% tests passed, 0 tests failed out of 9",
                Some("0 tests failed out of 9"),
            ),
        ] {
            assert_eq!(passed(output).as_deref(), expected);
        }
    }

    #[test]
    fn a_few_failures_are_named_and_a_cut_short_run_keeps_early_files() {
        let output = "PASSED t/a.py::one\nPASSED t/b.py::one\nPASSED t/c.py::one\nPASSED t/d.py::one\nFAILED t/b.py::two[a b] - No\nERROR t/e.py\n";
        assert_eq!(
            pin_pytest(output, true).unwrap(),
            "--deselect t/b.py::two --ignore t/e.py"
        );
        assert_eq!(pin_pytest(output, false).unwrap(), "t/a.py");
        assert_eq!(pin_pytest("ERROR t/e.py\n", true), None);
        assert_eq!(
            pin_cargo("test a::b ... FAILED\n").unwrap(),
            "-- --skip a::b"
        );
    }
}
