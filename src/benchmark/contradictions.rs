//! Labels that their own edits or mutators do not bear out, whatever the hashes say. No I/O.

use std::collections::BTreeSet;

use super::{FaultProof, Instance, LocatedFault};
use crate::ecosystem;
use crate::fault::{Edit, Family, Fault, Place};
use crate::project::recipe::Recipe;

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty())
}

fn with_mutator(fault: &Fault) -> Option<String> {
    let listed = ecosystem::catalogue()
        .iter()
        .find(|listed| listed.name == fault.mutator && fault.model.is_none())?;
    // A drift or an earlier command has the type of what it changes.
    let has_one_type = matches!(listed.family, Family::Command | Family::Prose);
    if has_one_type && listed.error_type != fault.error_type {
        return Some(format!(
            "its type is {}, but {} makes {}",
            fault.error_type, listed.name, listed.error_type
        ));
    }
    (listed.family != fault.family()).then(|| format!("its family is not that of {}", listed.name))
}

/// A fix that was never run has to give the recipe's steps back.
fn with_steps(fault: &Fault, proof: &FaultProof, recipe: &Recipe) -> Option<String> {
    let lost = fault
        .edits
        .iter()
        .filter(|edit| !matches!(edit, Edit::InsertBefore { .. }))
        .map(Edit::step);
    let place = fault
        .places
        .first()
        .filter(|place| matches!(place, Place::Step(_)))
        .map(|place| place.step());
    let quotes = lost
        .chain(place)
        .map(|step| recipe.steps.get(step).filter(|quote| !quote.is_worded()));
    let quotes = quotes
        .collect::<Option<Vec<_>>>()
        .filter(|_| proof.fixed.is_none())?;
    let (needed, fix) = (
        BTreeSet::from_iter(quotes.iter().flat_map(|quote| lines(&quote.text))),
        BTreeSet::from_iter(lines(&fault.fix)),
    );
    let is_removal = needed.is_empty() && fault.fix == ecosystem::REMOVAL;
    (needed != fix && !is_removal)
        .then(|| format!("its fix `{}` does not undo its edit", fault.fix))
}

fn with_places(located: &LocatedFault, instance: &Instance) -> Option<String> {
    let step_at = |place: &Place| instance.steps.iter().find(|step| step.place == *place);
    let placed = Vec::from_iter(located.fault.places.iter().filter_map(step_at));
    let here = placed
        .iter()
        .filter(|step| step.passage.file == located.file);
    let lines = Vec::from_iter(here.map(|step| step.passage.line));
    let edited = located
        .fault
        .edits
        .iter()
        .filter(|edit| edit.new_text().is_some())
        .map(Edit::place);
    let is_at_an_edit = edited.clone().next().is_none()
        || located
            .fault
            .places
            .iter()
            .any(|place| edited.clone().any(|edit| edit == *place));
    (located.lines != lines || located.line != lines.first().copied() || !is_at_an_edit)
        .then(|| "its lines are not those of its edit".to_owned())
}

fn with_pool(fault: &Fault, pooled: &Fault) -> Option<String> {
    let differing = [
        ("type", fault.error_type != pooled.error_type),
        ("mutator", fault.mutator != pooled.mutator),
        ("fix", fault.fix != pooled.fix),
        ("edit", fault.edits != pooled.edits),
    ];
    let (field, _) = differing.into_iter().find(|(_, differs)| *differs)?;
    Some(format!(
        "its {field} is not the one that it was proven with"
    ))
}

/// `pooled` are the faults of the instance's world, as they were proven.
pub(super) fn contradiction(
    located: &LocatedFault,
    instance: &Instance,
    proof: Option<&FaultProof>,
    recipe: &Recipe,
    pooled: &[Fault],
) -> Option<String> {
    let fault = &located.fault;
    // A model may hit on an edit that the pool has under another label.
    let is_its_own =
        |other: &&Fault| other.id == fault.id && fault.model.is_none() && other.model.is_none();
    let found = with_mutator(fault)
        .or_else(|| with_steps(fault, proof?, recipe))
        .or_else(|| with_places(located, instance))
        .or_else(|| with_pool(fault, pooled.iter().find(is_its_own)?))?;
    Some(format!("the label of fault {} is wrong: {found}", fault.id))
}
