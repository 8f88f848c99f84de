//! Running a project's tests with pytest, unittest or tox, and reading what they print.

use std::collections::BTreeSet;

use regex::regex;

use super::toolsets::TOX;
use super::usage;
use crate::ecosystem::interface::{
    BUILDING_TEST_SECONDS, Call, CheckSearch, Facts, Found, FoundCheck, MOST_EXCLUSIONS,
    ParsedStep, TEST_SECONDS, TIMED_OUT,
};
use crate::text::patterns::captures;
use crate::text::shell::quote;

/// With many failures, up to this many whole files are chosen.
const MOST_FILES: usize = 8;

pub(super) fn passed_count(output: &str) -> Option<String> {
    [
        regex!(r"\b([1-9]\d* passed)(?:,| in )"),
        regex!(r"(?mR)^(Ran [1-9]\d* tests?) in"),
    ]
    .iter()
    .find_map(|pattern| captures(pattern, output).pop())
}

pub(super) fn challenge(call: &Call, check: &str) -> Option<String> {
    let (runner, invocation) = match call.value_of(&["-m"]).filter(|_| call.tool == "python") {
        Some(module) => (
            module.value.as_str(),
            &check[call.range().start..module.range.end],
        ),
        None => (call.tool.as_str(), call.invocation(check)),
    };
    Some(match runner {
        // The interpreter has to start for this, so its start-up hooks run too.
        "python" => format!("{invocation} -c 'raise SystemExit(3)'"),
        // Beside each conftest.py that is not the project's, since restoring the tests leaves those.
        "pytest" => format!(
            "for conftest in conftest.py $(git ls-files --others '*/conftest.py' ':!*site-packages*' ':!build'); do \
             file=${{conftest%conftest.py}}test_breakme_challenge.py; printf 'def test_it():\\n    assert False\\n' >$file; \
             {invocation} -q -o addopts= $file; code=$?; rm $file; ((code)) || exit 0; done; exit 1"
        ),
        "unittest" => format!("{invocation} breakme_challenge"),
        "tox" | "nox" => format!("{invocation} --breakme-challenge"),
        _ => return None,
    })
}

/// Without its parameters, an id stands for all its cases.
fn failing_tests(output: &str) -> BTreeSet<String> {
    let failure = regex!(r"(?mR)^(?:FAILED|ERROR|SUBFAIL\S*) ([\w./-]+\.\w+(?:::[\w:.-]+)?)");
    BTreeSet::from_iter(captures(failure, output))
}

/// Arguments that leave out what failed in `output`, if that is little.
pub(super) fn without_failures(output: &str) -> Option<String> {
    let failing = failing_tests(output);
    let exclude = |id: &String| match id.contains("::") {
        true => format!("--deselect {}", quote(id)),
        false => format!("--ignore {}", quote(id)),
    };
    (1..=MOST_EXCLUSIONS)
        .contains(&failing.len())
        .then(|| Vec::from_iter(failing.iter().map(exclude)).join(" "))
}

/// Arguments that make pytest run only what passed in `output`, which came from `-rpfE`.
fn only_passing(output: &str, finished: bool) -> Option<String> {
    let file = |id: &String| id.split("::").next().unwrap_or(id).to_owned();
    let passing = captures(regex!(r"(?mR)^PASSED (\S.*)$"), output);
    let failing = failing_tests(output);
    if let exclusions @ Some(_) =
        without_failures(output).filter(|_| finished && !passing.is_empty())
    {
        return exclusions;
    }
    let mut files = Vec::from_iter(passing.iter().map(file));
    files.dedup();
    files.retain(|file| file.ends_with(".py"));
    // The last file was cut short, and half of the others leaves time to spare.
    files.truncate(if finished {
        files.len()
    } else {
        files.len() / 2
    });
    files.retain(|candidate| !failing.iter().any(|id| file(id) == *candidate));
    let files = BTreeSet::from_iter(files.iter().take(MOST_FILES).map(|file| quote(file)));
    (!files.is_empty()).then(|| Vec::from_iter(files).join(" "))
}

/// `runner` with each of the first two files of tests.
fn on_single_files(runner: &str, facts: &Facts) -> Vec<String> {
    let is_test = |path: &&str| {
        path.ends_with(".py")
            && path
                .rsplit('/')
                .next()
                .is_some_and(|name| name.starts_with("test_"))
    };
    Vec::from_iter(
        facts
            .paths()
            .filter(is_test)
            .take(2)
            .map(|file| format!("{runner} {}", quote(file))),
    )
}

fn is_pytest(step: &ParsedStep) -> bool {
    matches!(&step.calls[..], [only] if only.tool == "pytest")
}

/// tox installs the checkout itself. One file of tests keeps it quick.
async fn with_tox(search: &mut CheckSearch<'_>) -> Found {
    let uses_nox = search.steps.iter().any(|step| step.text().contains("nox"));
    let tool = if uses_nox {
        "nox -s tests"
    } else {
        "tox -e py"
    };
    let mut commands = on_single_files(&format!("{tool} --"), search.subject.facts);
    commands.push(tool.to_owned());
    search.first_passing(commands, BUILDING_TEST_SECONDS).await
}

async fn as_documented(search: &mut CheckSearch<'_>) -> Found {
    let others = search
        .documented
        .iter()
        .filter(|step| !is_pytest(step) && !step.uses(&TOX) && !step.text().contains("setup.py"));
    let commands = Vec::from_iter(others.take(2).map(|step| step.text().to_owned()));
    search.first_passing(commands, TEST_SECONDS).await
}

async fn with_unittest(search: &mut CheckSearch<'_>) -> Found {
    let prefix = usage::prefix(search);
    let folders = ["tests", "test"]
        .into_iter()
        .filter(|folder| search.subject.facts.has_folder(folder));
    let commands = Vec::from_iter(
        folders.map(|folder| format!("{prefix}python -m unittest discover {folder}")),
    );
    search.first_passing(commands, TEST_SECONDS).await
}

/// The folder that the document gives pytest, after a space.
fn documented_folder(search: &CheckSearch<'_>) -> String {
    let runs = search.documented.iter().filter(|step| is_pytest(step));
    let mut operands = runs.flat_map(|step| step.calls[0].operands());
    let folder = operands.find(|word| search.subject.facts.has_folder(&word.value));
    folder.map_or(String::new(), |word| format!(" {}", quote(&word.value)))
}

pub(super) async fn find(search: &mut CheckSearch<'_>) -> Found {
    if *search.toolset == TOX {
        return with_tox(search).await;
    } else if let Some(found) = as_documented(search).await? {
        return Ok(Some(found));
    }
    let (pytest, folder) = (
        format!("{}python -m pytest -q", usage::prefix(search)),
        documented_folder(search),
    );
    // Plug-ins drift, and one that crashes or lints takes every test with it.
    let plain = format!("PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {pytest} -o addopts=");
    for pytest in [pytest, plain] {
        let whole = format!("{pytest}{folder}");
        let listing = format!("{whole} -rpfE --tb=no --continue-on-collection-errors");
        let (code, output) = search.probe.run(&listing, TEST_SECONDS).await?;
        if output.contains("No module named pytest") {
            break;
        } else if let (0, expect @ Some(_)) = (code, passed_count(&output)) {
            return Ok(Some(FoundCheck { run: whole, expect }));
        }
        let narrowed = only_passing(&output, code != TIMED_OUT).map(|arguments| {
            format!(
                "{} {arguments}",
                if arguments.starts_with('-') {
                    &whole
                } else {
                    &pytest
                }
            )
        });
        if let Some(found) = search
            .first_passing(Vec::from_iter(narrowed), TEST_SECONDS)
            .await?
        {
            return Ok(Some(found));
        } else if code == TIMED_OUT {
            // Collecting the whole suite, or its first file, is already too slow.
            let commands = on_single_files(&pytest, search.subject.facts);
            return search.first_passing(commands, TEST_SECONDS / 2).await;
        }
    }
    with_unittest(search).await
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
        ] {
            assert_eq!(passed_count(output).as_deref(), expected);
        }
    }

    #[test]
    fn a_few_failures_are_named_and_a_cut_short_run_keeps_early_files() {
        let output = "PASSED t/a.py::one\nPASSED t/b.py::one\nPASSED t/c.py::one\nPASSED t/d.py::one\nFAILED t/b.py::two[a b] - No\nERROR t/e.py\n";
        assert_eq!(
            only_passing(output, true).unwrap(),
            "--deselect t/b.py::two --ignore t/e.py"
        );
        assert_eq!(only_passing(output, false).unwrap(), "t/a.py");
        assert_eq!(only_passing("ERROR t/e.py\n", true), None);
    }
}
