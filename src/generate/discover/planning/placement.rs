//! Where a route starts, its folder, and the values of its placeholders. No I/O.

use std::collections::BTreeMap;

use super::route::enters_checkout;
use crate::ecosystem::{Purpose, Subject, entered, is_stand_in, split_at_checkout};
use crate::generate::discover::reading::item::Item;
use crate::project::recipe::{PARENT, Recipe, Start};
use crate::storage::store;
use crate::text::shell;

/// What is typed at a prompt for one, and written for its placeholder.
pub(crate) const PASSWORD: &str = "Tide-7391-pool";

/// How the steps get at the checkout from outside it.
struct Approach {
    /// The checkout's path as they write it.
    path: String,
    /// The command that changes to it, if one does.
    tool: Option<String>,
}

fn approach(steps: &[Item], subject: &Subject<'_>, cloned: Option<&str>) -> Option<Approach> {
    let start_of = |path: &str| Some(split_at_checkout(path, subject, cloned)?.0.to_owned());
    let calls = || steps.iter().flat_map(|step| &step.calls);
    let entering = steps
        .iter()
        .filter(|step| enters_checkout(step, subject, cloned));
    let by_entering = entering.flat_map(|step| &step.calls).find_map(|call| {
        Some(Approach {
            path: start_of(entered(call)?)?,
            tool: Some(call.tool.clone()),
        })
    });
    // Without a clone, a folder with the project's name may well be one of its own.
    let is_outside = |path: &String| {
        let name = path.trim_start_matches("./");
        !is_stand_in(name) && (Some(name) == cloned || !subject.facts.has_folder(name))
    };
    let mut named = calls().flat_map(|call| {
        let files = call.intent.needs_files.iter().flat_map(|file| &file.paths);
        let script =
            Some(&call.program.value).filter(|program| program.contains('/') && cloned.is_some());
        call.intent.works_on.iter().chain(files).chain(script)
    });
    by_entering.or_else(|| {
        let path = named.find_map(|path| start_of(path).filter(is_outside))?;
        Some(Approach { path, tool: None })
    })
}

/// What to write for the placeholder `found` of `step`.
fn obvious_value(found: &str, step: &Item) -> String {
    // The version in the name of an archive that was just built.
    match step.calls.iter().any(|call| call.intent.installs_archive) {
        true => "*".to_owned(),
        false if found.to_lowercase().contains("password") => PASSWORD.to_owned(),
        false => found.trim_matches(['<', '>']).replace([' ', '/'], "-"),
    }
}

/// Sets the start, the folder and the values of placeholders. A clone that no step uses goes.
pub(crate) fn place(recipe: &mut Recipe, steps: &mut Vec<Item>, subject: &Subject<'_>) {
    let calls = || steps.iter().flat_map(|step| &step.calls);
    let clone = calls()
        .find_map(|call| call.intent.clone_target())
        .map(|(url, folder)| (url.to_owned(), folder.to_owned()));
    let cloned = clone.as_ref().map(|(_, folder)| folder.as_str());
    let approach = approach(steps, subject, cloned);
    let entered = approach
        .as_ref()
        .map(|approach| approach.path.trim_start_matches("./").to_owned());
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
        steps.retain(|step| !step.has(Purpose::Clone));
        placeholders.clear();
    }
    recipe.start = match &entered {
        _ if is_cloned => Start::Clone,
        Some(_) => Start::Parent,
        None => Start::Root,
    };
    if let Some(Approach {
        path,
        tool: Some(tool),
    }) = approach.filter(|_| entered.as_ref() != Some(&folder))
    {
        placeholders.insert(
            format!("{tool} {path}"),
            format!("{tool} {PARENT}/{folder}"),
        );
    }
    for step in steps.iter() {
        let text = step.text();
        for found in shell::placeholders(text).map(|range| &text[range]) {
            if !placeholders.keys().any(|known| known.contains(found)) {
                placeholders.insert(found.to_owned(), obvious_value(found, step));
            }
        }
    }
    recipe.placeholders = placeholders;
    recipe.folder = Some(folder);
}
