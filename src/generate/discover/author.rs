//! A from-source section, drafted from the project's packaging, tox and CI files. No I/O.

use super::style;
use crate::ecosystem::{Facts, Subject};
use crate::project::recipe::patch::Hunk;
use crate::text::document::Document;
use crate::text::patterns::captures;

const TEST_NAMES: &[&str] = &["test", "tests", "testing", "dev"];

fn strings(commands: &[&str]) -> Vec<String> {
    commands.iter().map(ToString::to_string).collect()
}

/// The requirements file that tox or CI installs for the tests, or one named for them.
fn test_requirements(facts: &Facts) -> Option<String> {
    let automation = facts
        .paths()
        .filter(|path| *path == "tox.ini" || path.starts_with(".github/workflows/"));
    let used = automation
        .flat_map(|path| captures(r"-r ?(?:\{toxinidir\}/)?([\w./-]+\.txt)", facts.text(path)));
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

/// The pytest plug-ins that tox installs.
fn test_tools(facts: &Facts) -> Vec<String> {
    let mut tools = captures(
        r"^\s+(pytest-[a-z-]+)\s*(?:[<>=~].*)?$",
        facts.text("tox.ini"),
    );
    tools.push("pytest".to_owned());
    tools.sort();
    tools.dedup();
    tools
}

/// Installs the checkout and what its tests need, with pip.
pub(super) fn python_installs(facts: &Facts) -> Vec<String> {
    let extras = facts.extras();
    let groups = facts.keys("dependency-groups");
    let has_tests = facts.paths().any(|path| {
        path.rsplit('/')
            .next()
            .is_some_and(|name| name.starts_with("test") && name.ends_with(".py"))
    });
    let editable = "pip install -e .".to_owned();
    if !has_tests {
        vec![editable]
    } else if let Some(extra) = TEST_NAMES.iter().find(|name| extras.contains(**name)) {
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
        vec![
            editable,
            format!("pip install {}", test_tools(facts).join(" ")),
        ]
    }
}

/// The procedures to try, the fullest first.
fn drafts(subject: &Subject<'_>) -> Vec<Vec<String>> {
    let facts = subject.facts;
    let mut drafts = Vec::new();
    if subject.is_python() {
        let environment = strings(&["python -m venv .venv", "source .venv/bin/activate"]);
        let installs = match facts.has_file("setup.py") || facts.has_file("pyproject.toml") {
            true => vec![python_installs(facts), strings(&["pip install ."])],
            false => vec![strings(&["pip install -r requirements.txt"])],
        };
        drafts.extend(
            installs
                .into_iter()
                .map(|install| [environment.clone(), install].concat()),
        );
    }
    let by_file: [(&str, &[&str]); 6] = [
        ("Cargo.toml", &["cargo fetch", "cargo build"]),
        ("configure", &["./configure", "make"]),
        (
            "CMakeLists.txt",
            &["mkdir build", "cd build", "cmake ..", "make"],
        ),
        ("configure.ac", &["autoreconf -i", "./configure", "make"]),
        ("meson.build", &["meson setup build", "ninja -C build"]),
        ("Makefile", &["make"]),
    ];
    drafts.extend(
        by_file
            .iter()
            .filter(|(file, _)| facts.has_file(file) && !subject.is_python())
            .map(|(_, commands)| strings(commands)),
    );
    drafts
}

impl Subject<'_> {
    /// What the packaging files alone suggest.
    pub(crate) fn usual_install(&self) -> Vec<String> {
        drafts(self).into_iter().next().unwrap_or_default()
    }
}

/// Each a section at the document's end.
pub(super) fn sections(document: &Document, subject: &Subject<'_>) -> Vec<Vec<Hunk>> {
    let text = document.text();
    let gap = match text {
        "" => "",
        _ if text.ends_with('\n') => "\n",
        _ => "\n\n",
    };
    let section = |commands: Vec<String>| {
        let body = format!(
            "{gap}{}Run these in the top folder of a checkout:\n\n{}",
            style::heading(document, "Building from source"),
            style::block(document, &commands)
        );
        vec![Hunk {
            line: text.lines().count() + 1,
            old: String::new(),
            new: format!("{}\n", body.trim_end()),
        }]
    };
    drafts(subject).into_iter().map(section).collect()
}
