//! A documented run of pytest, cut down to the tests that pass in time.

use regex::regex;

use crate::ecosystem::interface::Failure;
use crate::ecosystem::python::tests_run::{passed_count, without_failures};
use crate::text::patterns::captures;
use crate::text::shell::quote;

/// Every proof runs them, besides the check's tests.
const MOST_FILES: usize = 3;

/// The step without the few tests that fail, or else with only the first files that passed.
pub(super) fn narrowed(failure: &Failure<'_>) -> Option<String> {
    let (text, output, facts) = (failure.step.text(), failure.output, failure.subject.facts);
    let call = failure
        .step
        .calls
        .last()
        .filter(|call| call.tool == "pytest" && call.range().end == text.len())?;
    if let Some(exclusions) = passed_count(output).and_then(|_| without_failures(output)) {
        return Some(format!("{text} {exclusions}"));
    }
    let passed = captures(
        regex!(r"(?mR)^(\S+\.py) [sxX]*\.[.sxX]* +\[ *\d+%\]$"),
        output,
    );
    let files = Vec::from_iter(passed.iter().take(MOST_FILES).map(|file| quote(file)));
    let mut command = text.to_owned();
    let paths = call.operands().filter(|word| {
        let path = word.value.trim_end_matches('/');
        path == "." || facts.has_folder(path) || facts.has_file(path) && path.ends_with(".py")
    });
    for path in Vec::from_iter(paths).into_iter().rev() {
        command.replace_range(path.range.start - 1..path.range.end, "");
    }
    (!files.is_empty()).then(|| format!("{command} {}", files.join(" ")))
}
