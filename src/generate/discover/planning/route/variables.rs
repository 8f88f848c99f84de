//! Gives a route the assignments that its steps read, and no others.

use regex::regex;

use crate::generate::discover::reading::item::Item;
use crate::limits;
use crate::text::patterns::captures;

/// Variables that are exported already, so that assigning to one is enough.
const EXPORTED: &[&str] = &["PATH", "HOME"];

fn read_by(step: &Item) -> Vec<String> {
    let exported = step
        .calls
        .iter()
        .filter(|call| call.tool == "export")
        .flat_map(|call| call.operands());
    let mut names = captures(regex!(r"\$\{?([A-Za-z_][A-Za-z0-9_]*)"), step.text());
    names.extend(
        exported
            .filter(|word| !word.value.contains('='))
            .map(|word| word.value.clone()),
    );
    names
}

/// Adds the nearest assignment above each step that reads a variable which no step sets.
pub(super) fn add_missing(steps: &mut Vec<Item>, items: &[Item]) {
    let mut waiting = steps.clone();
    while let Some(reader) = waiting.pop().filter(|_| steps.len() + 1 < limits::STEPS) {
        for name in read_by(&reader)
            .iter()
            .filter(|name| !EXPORTED.contains(&name.as_str()))
        {
            let start = |item: &Item| item.command.span().start;
            let sets =
                |item: &&Item| start(item) < start(&reader) && item.variables().contains(name);
            if !steps.iter().any(|step| sets(&step))
                && let Some(setter) = items.iter().rfind(sets)
            {
                steps.insert(
                    steps.partition_point(|step| start(step) < start(setter)),
                    setter.clone(),
                );
                waiting.push(setter.clone());
            }
        }
    }
}

/// A block of `NAME=value` lines is more often a settings file than steps.
pub(super) fn drop_unread(steps: &mut Vec<Item>) {
    for at in (0..steps.len()).rev() {
        let mut earlier = steps[..at].iter().flat_map(|step| &step.calls);
        let exports_all = earlier.any(|call| call.intent.exports_assignments);
        let is_read = |name: &String| {
            EXPORTED.contains(&name.as_str())
                || steps
                    .iter()
                    .enumerate()
                    .any(|(other, step)| other != at && read_by(step).contains(name))
        };
        if steps[at].is_assignment() && !exports_all && !steps[at].variables().iter().any(is_read) {
            steps.remove(at);
        }
    }
}
