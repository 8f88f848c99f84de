//! Commands that install a checkout, drafted from its packaging, tox and CI files.

use std::collections::BTreeSet;

use regex::regex;

use super::packaging;
use super::toolsets::{PIP, TOX};
use crate::ecosystem::interface::{Facts, Insertion, ParsedStep, Purpose, Subject};
use crate::text::patterns::captures;

const TEST_NAMES: &[&str] = &["test", "tests", "testing", "dev"];
const REQUIREMENTS: &str = "pip install -r requirements.txt";

/// The extra that is named for the tests or for development.
pub(super) fn test_extra(facts: &Facts) -> Option<&'static str> {
    let extras = packaging::extras(facts);
    TEST_NAMES
        .iter()
        .copied()
        .find(|name| extras.contains(*name))
}

/// The requirements file that tox or CI installs for the tests, or one named for them.
pub(super) fn test_requirements(facts: &Facts) -> Option<String> {
    let automation = facts
        .paths()
        .filter(|path| *path == "tox.ini" || path.starts_with(".github/workflows/"));
    let used = automation.flat_map(|path| {
        captures(
            regex!(r"-r ?(?:\{toxinidir\}/)?([\w./-]+\.txt)"),
            facts.text(path),
        )
    });
    let named = TEST_NAMES.iter().flat_map(|name| {
        facts.paths().filter(move |path| {
            path.contains("requirements") && path.contains(name) && path.ends_with(".txt")
        })
    });
    used.chain(named.map(str::to_owned)).find(|path| {
        facts.has_file(path)
            && !path.contains("doc")
            && !path.contains("lint")
            && path.matches('/').count() < 2
    })
}

/// pytest, and the plug-ins that tox installs.
fn test_tools(facts: &Facts) -> String {
    let plugins = captures(
        regex!(r"(?mR)^\s+(pytest-[a-z-]+)\s*(?:[<>=~].*)?$"),
        facts.text("tox.ini"),
    );
    Vec::from_iter(BTreeSet::from_iter(
        plugins.into_iter().chain(["pytest".to_owned()]),
    ))
    .join(" ")
}

/// Installs the checkout and what its tests need, with pip.
fn with_test_tools(facts: &Facts) -> Vec<String> {
    let groups = packaging::groups(facts);
    let has_tests = facts.paths().any(|path| {
        path.rsplit('/')
            .next()
            .is_some_and(|name| name.starts_with("test") && name.ends_with(".py"))
    });
    let editable = "pip install -e .".to_owned();
    if !has_tests {
        vec![editable]
    } else if let Some(extra) = test_extra(facts) {
        vec![format!("pip install -e \".[{extra}]\"")]
    } else if let Some(group) = TEST_NAMES
        .iter()
        .find(|name| groups.iter().any(|group| group == *name))
    {
        vec![
            "pip install --upgrade pip".to_owned(),
            format!("pip install -e . --group {group}"),
        ]
    } else if let Some(path) = test_requirements(facts) {
        vec![editable, format!("pip install -r {path}")]
    } else {
        vec![editable, format!("pip install {}", test_tools(facts))]
    }
}

/// Makes an environment with the module called `tool`, and activates it.
pub(crate) fn new_environment(tool: &str) -> String {
    format!("python -m {tool} .venv && source .venv/bin/activate")
}

pub(super) fn usual(facts: &Facts) -> Vec<Vec<String>> {
    let environment = ["python -m venv .venv", "source .venv/bin/activate"].map(str::to_owned);
    let installs = match facts.has_any_file(&["setup.py", "pyproject.toml"]) {
        true => vec![with_test_tools(facts), vec!["pip install .".to_owned()]],
        false => vec![vec![REQUIREMENTS.to_owned()]],
    };
    Vec::from_iter(
        installs
            .iter()
            .map(|install| [&environment, &install[..]].concat()),
    )
}

/// The tests are run, but what they need is never installed or built.
pub(super) fn install_before_tests(steps: &[&ParsedStep], facts: &Facts) -> Option<Insertion> {
    let before = steps
        .iter()
        .position(|step| step.purpose == Purpose::Test && !step.uses(&TOX))?;
    let toolset = steps[before].toolset?;
    if steps
        .iter()
        .any(|step| step.purpose == Purpose::Install && step.uses(toolset))
    {
        return None;
    }
    let commands = match toolset.name {
        "poetry" => vec!["poetry install".to_owned()],
        "uv" => vec!["uv sync".to_owned()],
        tool @ ("pipenv" | "pdm") => vec![format!("{tool} install --dev")],
        "pip" if packaging::is_packaged(facts) || facts.has_file("requirements.txt") => {
            with_test_tools(facts)
        }
        _ => return None,
    };
    Some(Insertion { before, commands })
}

/// The project is installed, but the requirements that lie beside it are not.
pub(super) fn requirements_before_install(
    steps: &[&ParsedStep],
    facts: &Facts,
) -> Option<Insertion> {
    let before = steps
        .iter()
        .position(|step| step.purpose == Purpose::Install && step.uses(&PIP))?;
    let is_missing = facts.has_file("requirements.txt")
        && !steps
            .iter()
            .any(|step| step.purpose == Purpose::Requirements);
    is_missing.then(|| Insertion {
        before,
        commands: vec![REQUIREMENTS.to_owned()],
    })
}

/// `step` with the checkout in place of the published release that it has pip install.
pub(super) fn of_checkout(step: &ParsedStep, subject: &Subject<'_>) -> Option<String> {
    let [call] = &step.calls[..] else {
        return None;
    };
    let packages = &call.intent.packages;
    let own = packages
        .iter()
        .find(|package| subject.is_named(&package.name))?;
    let extras = regex!(r"\[[\w,. -]+\]").find(&own.word.value);
    let mut text = step.text().to_owned();
    text.replace_range(
        own.word.range.clone(),
        &extras.map_or(".".to_owned(), |extras| format!("\".{}\"", extras.as_str())),
    );
    (call.is("pip", "install") && packaging::is_packaged(subject.facts)).then_some(text)
}
