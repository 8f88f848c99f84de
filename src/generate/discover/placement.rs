//! Where a route starts, its folder, and the values of its placeholders. No I/O.

use std::collections::BTreeMap;

use super::item::Item;
use super::route::{enters_checkout, is_stand_in};
use crate::ecosystem::{Purpose, Subject};
use crate::project::recipe::{Recipe, Start};
use crate::storage::store;
use crate::text::shell;

/// Sets the start, the folder and the values of placeholders. A clone that is never entered goes.
pub(super) fn place(recipe: &mut Recipe, steps: &mut Vec<Item>, subject: &Subject<'_>) {
    let calls = || steps.iter().flat_map(|step| &step.calls);
    let clone = calls()
        .find_map(|call| call.intent.clone_target())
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
        steps.retain(|step| !step.has(Purpose::Clone));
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
