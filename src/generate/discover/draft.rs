//! From a route to a recipe: where it starts, its placeholders, image and prerequisites. No I/O.

use std::collections::BTreeMap;

use super::role::{Family, Item, Role};
use super::route::{Route, enters_checkout, is_stand_in};
use crate::ecosystem::Subject;
use crate::fault::Quote;
use crate::project::recipe::{Recipe, Start};
use crate::sandbox::Builtin;
use crate::storage::store;
use crate::text::patterns::captures;
use crate::text::shell;

/// Python tools that documents take for granted and the image lacks.
const ASSUMED_TOOLS: &[&str] = &["flit", "hatch", "nox", "pdm", "pipenv", "pipx", "tox"];
/// Nearest to the default first.
const OTHER_PYTHONS: [u8; 7] = [12, 13, 10, 14, 9, 8, 7];

pub(super) fn quote(item: &Item) -> Quote {
    Quote {
        line: item.command.line(),
        text: item.command.text().to_owned(),
    }
}

pub(super) fn image(route: &Route, subject: &Subject<'_>) -> Builtin {
    let facts = subject.facts;
    let script: String = route
        .steps
        .iter()
        .map(|step| format!("{}\n", step.command.text()))
        .collect();
    let named = captures(r"python ?3\.(\d+)", &script)
        .into_iter()
        .find_map(|minor| minor.parse().ok());
    let supported = [Builtin::PYTHON_MINOR]
        .into_iter()
        .chain(OTHER_PYTHONS)
        .find(|minor| facts.accepts_python(*minor));
    let builds_natively = ["CMakeLists.txt", "meson.build", "configure.ac"]
        .iter()
        .any(|file| facts.has_file(file));
    match named
        .filter(|minor| OTHER_PYTHONS.contains(minor))
        .or(supported)
        .unwrap_or(Builtin::PYTHON_MINOR)
    {
        _ if route
            .steps
            .iter()
            .any(|step| step.family == Some(Family::Conda)) =>
        {
            Builtin::Conda
        }
        _ if route.family == Family::Native => Builtin::C,
        _ if route.family == Family::Cargo || facts.has_file("Cargo.toml") => Builtin::Rust,
        Builtin::PYTHON_MINOR if builds_natively => Builtin::C,
        Builtin::PYTHON_MINOR => Builtin::Python,
        minor => Builtin::OtherPython(minor),
    }
}

fn prerequisites(route: &Route) -> Vec<String> {
    let is_assumed = |tool: &&&str| {
        let first_use = route.steps.iter().position(|step| {
            step.calls
                .iter()
                .any(|call| call.tool == **tool || call.is_wrapped_by(tool))
        });
        first_use.is_some_and(|at| {
            !route.steps[..at]
                .iter()
                .any(|step| step.role >= Role::Tools && step.command.text().contains(**tool))
        })
    };
    let tools = ASSUMED_TOOLS
        .iter()
        .filter(is_assumed)
        .map(|tool| format!("pip install {tool}"));
    // The image has no package lists, as a reader's machine would.
    let first_apt = route
        .steps
        .iter()
        .flat_map(|step| &step.calls)
        .find(|call| call.tool == "apt");
    first_apt
        .filter(|call| call.verb() != "update")
        .map(|_| "apt-get update".to_owned())
        .into_iter()
        .chain(tools)
        .collect()
}

/// Sets the start, the folder and the values of placeholders. A clone that is never entered goes.
fn place(recipe: &mut Recipe, steps: &mut Vec<Item>, subject: &Subject<'_>) {
    let calls = || steps.iter().flat_map(|step| &step.calls);
    let clone = calls()
        .find_map(|call| call.clone_target())
        .map(|(url, folder)| (url.to_owned(), folder.to_owned()));
    let cloned = clone.as_ref().map(|(_, folder)| folder.as_str());
    let entering = steps
        .iter()
        .find(|step| enters_checkout(step, subject, cloned));
    let entered = entering
        .and_then(|step| step.calls.iter().find(|call| call.tool == "cd"))
        .map(|call| call.verb().trim_end_matches('/').to_owned());
    let mut placeholders = BTreeMap::new();
    let folder = [cloned.filter(|_| entered.is_some()), entered.as_deref()]
        .into_iter()
        .flatten()
        .find(|name| store::is_plain_name(name) && !is_stand_in(name));
    let folder = folder.unwrap_or(subject.name).to_owned();
    let is_cloned = clone
        .as_ref()
        .zip(entered.as_ref())
        .is_some_and(|((url, target), entered)| {
            let is_whole_stand_in = shell::placeholders(url).any(|found| found.len() == url.len());
            if is_whole_stand_in {
                placeholders.insert(url.clone(), format!("https://example.org/{folder}.git"));
            }
            (*target == folder || is_whole_stand_in) && (*entered == folder || is_stand_in(entered))
        });
    if !is_cloned {
        steps.retain(|step| !step.has(Role::Clone));
        placeholders.clear();
    }
    recipe.start = match &entered {
        _ if is_cloned => Start::Clone,
        Some(_) => Start::Parent,
        None => Start::Root,
    };
    if let Some(entered) = entered.filter(|entered| *entered != folder) {
        placeholders.insert(format!("cd {entered}"), format!("cd /workspace/{folder}"));
    }
    for text in steps.iter().map(|step| step.command.text()) {
        for found in shell::placeholders(text).map(|range| &text[range]) {
            if !placeholders.keys().any(|known| known.contains(found)) {
                placeholders.insert(
                    found.to_owned(),
                    found.trim_matches(['<', '>']).replace([' ', '/'], "-"),
                );
            }
        }
    }
    recipe.placeholders = placeholders;
    recipe.folder = Some(folder);
}

/// `base` names the source and the document. The check is still to be found.
pub(super) fn draft(base: &Recipe, route: &mut Route, subject: &Subject<'_>) -> Recipe {
    let mut recipe = base.clone();
    place(&mut recipe, &mut route.steps, subject);
    let image = image(route, subject);
    recipe.image = image.to_string();
    recipe.steps = route.steps.iter().map(quote).collect();
    recipe.prerequisites = prerequisites(route);
    if subject.facts.has_file(".python-version")
        && recipe.steps.iter().any(|step| step.text.contains("uv "))
    {
        // uv would fetch the pinned version from outside the package hosts.
        let minor = if let Builtin::OtherPython(minor) = image {
            minor
        } else {
            Builtin::PYTHON_MINOR
        };
        recipe
            .env
            .insert("UV_PYTHON".to_owned(), format!("3.{minor}"));
    }
    let exported = route
        .steps
        .iter()
        .flat_map(|step| &step.calls)
        .filter(|call| call.tool == "export");
    let names = exported
        .filter_map(|call| Some(call.verb().split_once('=')?.0.to_owned()))
        .filter(|name| name != "PATH");
    recipe.check.inherit = names
        .chain((image == Builtin::Conda).then(|| "CONDA_PREFIX".to_owned()))
        .collect();
    recipe
}
