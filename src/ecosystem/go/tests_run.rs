//! Trying an installed program, and running a module's tests.

use regex::regex;

use crate::ecosystem::interface::{BUILDING_TEST_SECONDS, CheckSearch, Found};
use crate::text::patterns::captures;
use crate::text::shell::quote;

/// Go prints no count, so the name of a test stands for it. Packages report in a fixed order.
pub(super) fn passed(output: &str) -> Option<String> {
    captures(regex!(r"(?m)^--- (PASS: \w+) "), output).pop()
}

/// For a program that `go install` put on `PATH`.
pub(super) async fn use_installed_program(search: &mut CheckSearch<'_>) -> Found {
    let (_, listing) = search
        .probe
        .run("ls \"$(go env GOPATH)/bin\" 2>/dev/null", 20)
        .await?;
    let mut programs = Vec::from_iter(listing.lines());
    programs.sort_by_key(|program| !search.subject.is_packaged_as(program));
    let uses = programs.into_iter().take(1).map(quote).flat_map(|program| {
        [
            format!("{program} --version"),
            format!("{program} --help"),
            format!("go version -m \"$(command -v {program})\""),
        ]
    });
    search.first_succeeding(uses.collect(), 5).await
}

pub(super) async fn find(search: &mut CheckSearch<'_>) -> Found {
    // Without a proxy the tests pass only where the steps have downloaded the modules.
    let commands = ["./...", "-short ./...", "."]
        .map(|packages| format!("GOPROXY=off go test -v -vet=off {packages}"));
    search
        .first_passing(commands.into(), BUILDING_TEST_SECONDS)
        .await
}
