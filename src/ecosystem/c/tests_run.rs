//! Running a build's tests, and reading what they print.

use regex::regex;

use crate::ecosystem::interface::{CheckSearch, Found, FoundCheck, TEST_SECONDS, TIMED_OUT};
use crate::text::patterns::captures;
use crate::text::shell::quote;

/// Names the build file of a folder that the steps made, unless they configured in place.
const FIND_BUILD_FOLDER: &str =
    "git ls-files --others | grep -Em1 '^[^/]+/(Makefile|build.ninja)$' && ! test -e config.status";

/// Of CTest, Automake and Meson.
pub(super) fn passed_count(output: &str) -> Option<String> {
    [
        regex!(r"(0 tests failed out of [1-9]\d*)"),
        regex!(r"(?mR)^# (PASS: +[1-9]\d*)"),
        regex!(r"(?mR)^(Ok: +[1-9]\d*)"),
    ]
    .iter()
    .find_map(|pattern| captures(pattern, output).pop())
}

pub(super) async fn find(search: &mut CheckSearch<'_>) -> Found {
    let (_, listing) = search.probe.run(FIND_BUILD_FOLDER, 20).await?;
    let build_file = listing.lines().next().and_then(|line| line.split_once('/'));
    let tool = match build_file.filter(|(folder, _)| !search.subject.facts.has_folder(folder)) {
        Some((folder, "Makefile")) => format!("make -C {}", quote(folder)),
        Some((folder, _)) => format!("ninja -C {}", quote(folder)),
        None => "make".to_owned(),
    };
    let prefers_test = search
        .documented
        .iter()
        .any(|step| step.text().ends_with("test"));
    for target in if prefers_test {
        ["test", "check"]
    } else {
        ["check", "test"]
    } {
        let run = format!("{tool} {target}");
        let (code, output) = search.probe.run(&run, 2 * TEST_SECONDS).await?;
        let expect = (search.passed_count)(&output);
        // A target that is only a folder's name succeeds without running anything.
        let is_idle = output.contains("Nothing to be done") || output.contains("is up to date");
        match code {
            0 if expect.is_some() || !is_idle => return Ok(Some(FoundCheck { run, expect })),
            TIMED_OUT => break,
            _ => {}
        }
    }
    Ok(None)
}
