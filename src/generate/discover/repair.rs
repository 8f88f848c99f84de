//! Small patches for a document that nearly works. No I/O.

use super::role::{Family, Item, Role};
use super::{author, style};
use crate::ecosystem::Subject;
use crate::project::recipe::patch::Hunk;
use crate::text::document::Document;

/// `commands` as lines above `item` or, where it stands in a sentence, as a block above that.
fn insert_before(document: &Document, item: &Item, commands: &[String]) -> Hunk {
    let lines: Option<String> = commands
        .iter()
        .map(|command| Some(document.insert_before(&item.command, command)?.new))
        .collect();
    if let Some(new) = lines {
        return Hunk {
            line: item.command.line(),
            old: String::new(),
            new: new.replace("\r\n", "\n"),
        };
    }
    let above: Vec<&str> = document.text().lines().take(item.command.line()).collect();
    let paragraph = above
        .iter()
        .rposition(|line| line.trim().is_empty())
        .map_or(1, |blank| blank + 2);
    Hunk {
        line: paragraph,
        old: String::new(),
        new: format!(
            "Install the project first:\n\n{}",
            style::block(document, commands)
        ),
    }
}

/// `configure` is called but has to be generated: by a command that the document gives too late,
/// or not at all.
fn generate_configure(
    document: &Document,
    items: &[Item],
    subject: &Subject<'_>,
) -> Option<Vec<Hunk>> {
    let facts = subject.facts;
    let configure = items.iter().find(|item| {
        item.role == Role::Configure && item.calls.iter().any(|call| call.tool == "configure")
    })?;
    if facts.has_file("configure") || !facts.has_file("configure.ac") {
        return None;
    }
    let generates = |item: &&Item| {
        item.calls
            .iter()
            .any(|call| ["autoreconf", "autogen.sh", "bootstrap"].contains(&call.tool.as_str()))
    };
    let script = ["autogen.sh", "bootstrap"]
        .into_iter()
        .find(|script| facts.is_executable(script))
        .map(|script| format!("./{script}"));
    let documented = items
        .iter()
        .find(generates)
        .map(|item| item.command.text().to_owned());
    Some(vec![insert_before(
        document,
        configure,
        &[documented
            .or(script)
            .unwrap_or_else(|| "autoreconf -i".to_owned())],
    )])
}

/// The tests are run, but what they need is never installed or built.
fn install_before_tests(
    document: &Document,
    items: &[Item],
    subject: &Subject<'_>,
) -> Option<Vec<Hunk>> {
    let test = items
        .iter()
        .find(|item| item.role == Role::Test && item.family != Some(Family::Tox))?;
    if items
        .iter()
        .any(|item| item.role == Role::Install && item.family == test.family)
    {
        return None;
    }
    let commands = match test.family? {
        Family::Poetry => vec!["poetry install".to_owned()],
        Family::Uv => vec!["uv sync".to_owned()],
        Family::Manager(tool) if tool != "hatch" => vec![format!("{tool} install --dev")],
        Family::Pip if subject.is_python() => author::python_installs(subject.facts),
        _ => return None,
    };
    Some(vec![insert_before(document, test, &commands)])
}

/// The project is installed, but the requirements that lie beside it are not.
fn requirements_before_install(
    document: &Document,
    items: &[Item],
    subject: &Subject<'_>,
) -> Option<Vec<Hunk>> {
    let install = items
        .iter()
        .find(|item| item.role == Role::Install && item.family == Some(Family::Pip))?;
    let is_missing = subject.facts.has_file("requirements.txt")
        && !items.iter().any(|item| item.role == Role::Requirements);
    is_missing.then(|| {
        vec![insert_before(
            document,
            install,
            &["pip install -r requirements.txt".to_owned()],
        )]
    })
}

pub(super) fn repairs(
    document: &Document,
    items: &[Item],
    subject: &Subject<'_>,
) -> Vec<Vec<Hunk>> {
    [
        generate_configure,
        install_before_tests,
        requirements_before_install,
    ]
    .iter()
    .filter_map(|repair| repair(document, items, subject))
    .collect()
}
