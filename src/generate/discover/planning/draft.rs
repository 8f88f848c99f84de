//! From planned steps to a recipe: its patch, where it starts, its image and prerequisites. No I/O.

use std::collections::BTreeSet;

use super::candidate::Candidate;
use super::patching::Patched;
use super::placement::place;
use super::planned::{Planned, Wording};
use crate::ecosystem::{self, DEFAULT_IMAGE, LEAN_IMAGE, ParsedStep, Purpose, Subject, software};
use crate::generate::discover::reading::documents;
use crate::project::recipe::{Origin, PARENT, Recipe};
use crate::sandbox::Builtin;
use crate::text::shell;
use crate::{Error, Result};

const ANY_FOLDER: &str = "/path/to/";

pub(crate) fn parsed(steps: &[Planned]) -> Vec<&ParsedStep> {
    Vec::from_iter(steps.iter().map(|step| &step.parsed))
}

/// The text of one of the candidate's documents, without any patch.
pub(crate) fn published(candidate: &Candidate, path: &str) -> Result<String> {
    let mut steps = candidate.steps.iter().chain(&candidate.already_broken);
    let found = steps.find(|step| step.page.path == path);
    found
        .map(|step| step.page.published.clone())
        .ok_or_else(|| Error::Input(format!("no step is in {path}")))
}

/// The one with all the usual tools of its ecosystem.
pub(crate) fn full_image(candidate: &Candidate, subject: &Subject<'_>) -> String {
    ecosystem::image_for(candidate.toolset, &parsed(&candidate.steps), subject.facts)
}

/// The leanest that the steps may work on: one without the tools that they install themselves.
pub(crate) fn image(candidate: &Candidate, subject: &Subject<'_>) -> String {
    if let Some(settled) = &candidate.image {
        return settled.clone();
    }
    let full = full_image(candidate, subject);
    let written = candidate
        .steps
        .iter()
        .filter(|step| step.written().is_some());
    let installed = BTreeSet::from_iter(written.flat_map(Planned::packages));
    let adds = ecosystem::build_tools_of(&full);
    let has_only_tools = full == DEFAULT_IMAGE || !adds.is_empty();
    match () {
        () if !has_only_tools => full,
        () if installed
            .iter()
            .any(|package| software::packages_for(package) == Some(software::COMPILER)) =>
        {
            LEAN_IMAGE.to_owned()
        }
        () if adds.iter().any(|tool| installed.contains(tool)) => DEFAULT_IMAGE.to_owned(),
        () => full,
    }
}

/// The checkout's path in the container.
pub(crate) fn root(recipe: &Recipe, subject: &Subject<'_>) -> String {
    format!(
        "{PARENT}/{}",
        recipe.folder.as_deref().unwrap_or(subject.name)
    )
}

/// Whether a folder that a document makes up stands for the checkout.
fn names_the_sources(folder: &str, subject: &Subject<'_>) -> bool {
    subject.is_packaged_as(folder)
        || regex::regex!(r"(?i)(?:^|[_-])(?:sources?|src|repo|checkout)(?:[_-]?dir)?$")
            .is_match(folder)
}

/// Sets the start, the folder and the placeholders. A clone that is never entered goes.
fn place_steps(recipe: &mut Recipe, steps: &mut Vec<Planned>, subject: &Subject<'_>) {
    let item = |step: &Planned| match &step.wording {
        Wording::Typed(_, item) => item.as_deref().cloned(),
        _ => None,
    };
    let mut items = Vec::from_iter(steps.iter().filter_map(item));
    let given = std::mem::take(&mut recipe.placeholders);
    place(recipe, &mut items, subject);
    steps.retain(|step| {
        item(step).is_none_or(|own| {
            items
                .iter()
                .any(|kept| kept.command.span() == own.command.span())
        })
    });
    let folder = root(recipe, subject);
    for step in steps.iter() {
        // The README of an application in a subfolder enters that folder by a name of its own.
        let home = documents::own_folder(&step.page.path, subject.facts);
        if let (Some(home), [call]) = (home, &step.parsed.calls[..])
            && call.tool == "cd"
            && !steps.iter().any(|step| step.parsed.has(Purpose::Clone))
            && !subject.facts.has_folder(call.verb())
        {
            recipe.placeholders.insert(
                step.parsed.text().to_owned(),
                format!("cd {}", shell::quote(&format!("{folder}/{home}"))),
            );
        }
        let paths = regex::regex!(r"/path/to/([\w.-]+)").captures_iter(step.parsed.text());
        for path in paths.filter(|path| names_the_sources(&path[1], subject)) {
            recipe
                .placeholders
                .insert(path[0].to_owned(), folder.clone());
        }
        if step.wish().is_none() && recipe.fill(step.parsed.text()).contains(ANY_FOLDER) {
            recipe
                .placeholders
                .insert(ANY_FOLDER.to_owned(), format!("{PARENT}/"));
        }
        // What a reader may add, or leave out.
        let optional =
            regex::regex!(r" \.\.\.$| \[--?[a-zA-Z][^\]]*\]").find_iter(step.parsed.text());
        let optional = optional
            .filter(|_| step.wish().is_none())
            .map(|found| (found.as_str().to_owned(), String::new()));
        recipe.placeholders.extend(optional);
    }
    recipe.placeholders.extend(given);
}

/// The check is still to be found.
pub(crate) fn draft(candidate: &mut Candidate, subject: &Subject<'_>) -> Result<Recipe> {
    let mut recipe = candidate.base.clone();
    place_steps(&mut recipe, &mut candidate.steps, subject);
    let pages = || candidate.steps.iter().map(|step| &step.page.path);
    if !pages().any(|path| *path == recipe.document) {
        recipe.document = pages().next().cloned().unwrap_or(recipe.document);
    }
    let image = image(candidate, subject);
    let needs = ecosystem::needs_of(&parsed(&candidate.steps), subject.facts, &image);
    let patched = Patched::new(candidate, &recipe.document)?;
    recipe.image = Builtin::full_name(&image);
    recipe.origin = match recipe.origin {
        _ if patched.hunks.is_empty() => Origin::AsWritten,
        Origin::AsWritten => Origin::Repaired,
        origin => origin,
    };
    (recipe.steps, recipe.already_broken, recipe.patch) =
        (patched.steps, patched.already_broken, patched.hunks);
    recipe.prerequisites = needs.prerequisites;
    recipe.env.extend(needs.env);
    recipe.check.inherit = Vec::from_iter(BTreeSet::from_iter(needs.inherit));
    Ok(recipe)
}
