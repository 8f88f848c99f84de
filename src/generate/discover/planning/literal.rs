//! The procedure as a reader types it, mistakes and all. A route leaves out what it does not
//! understand, which is just what a check of the documents has to run. No I/O.

use std::sync::Arc;

use regex::regex;

use super::candidate::Candidate;
use super::draft;
use super::headings::other_matters;
use super::plan::{AllowedEdits, plan};
use super::planned::{Planned, Role, Wording};
use crate::Result;
use crate::ecosystem::{self, Purpose, Subject, is_stand_in};
use crate::generate::discover::GivenUp;
use crate::generate::discover::reading::item::Item;
use crate::generate::discover::reading::manual::{Manual, Page};
use crate::project::recipe::{Recipe, Start};
use crate::text::shell;

/// Whether a reader who follows its block types it too.
pub(crate) fn is_typed(item: &Item) -> bool {
    // A target of make that is not known counts as upkeep, and so would a misspelt one.
    let is_unknown_target = item.purpose == Purpose::Upkeep
        && item
            .calls
            .iter()
            .all(|call| ecosystem::sets_projects_up(&call.tool))
        && !regex!(
            "clean|uninstall|lint|doc|format|fmt|dist|html|man|cov|tidy|style|bench|pre-commit"
        )
        .is_match(item.text());
    (item.purpose <= Purpose::Usage || is_unknown_target)
        && item.purpose != Purpose::Inspect
        && !item.is_inline
        && !item.is_called_optional
        && !item.is_alternative
}

fn item_of(step: &Planned) -> Option<&Item> {
    match &step.wording {
        Wording::Typed(_, item) => item.as_deref(),
        _ => None,
    }
}

fn sets_up(step: &Planned) -> bool {
    matches!(step.role, Role::Main | Role::Side)
}

/// Whether it unpacks or enters a release, whose files the workspace has from the start.
fn is_done_already(item: &Item) -> bool {
    let has_stand_in = regex!(r"\|\w+\|").is_match(item.text())
        || shell::placeholders(item.text()).next().is_some();
    item.purpose == Purpose::Enter && has_stand_in
        || item
            .calls
            .iter()
            .any(|call| ["tar", "unzip"].contains(&call.tool.as_str()))
}

/// Whether `item`, which a reader types, belongs with the candidate's steps and is not among them.
fn is_missed(item: &Item, page: &Page, candidate: &Candidate) -> bool {
    let own = candidate
        .steps
        .iter()
        .filter(|step| step.page.path == page.path);
    let setting_up = Vec::from_iter(own.clone().filter(|step| sets_up(step)).filter_map(item_of));
    let in_block = setting_up.iter().any(|step| step.shares_block_with(item));
    let in_section = setting_up
        .iter()
        .any(|step| step.section == item.section && step.tabs == item.tabs);
    let fits = item.toolset.is_none_or(|toolset| {
        toolset == candidate.toolset || (candidate.toolset.admits)(toolset, item.purpose)
    });
    // In a block of its own, a command that makes sense was left out for a reason.
    let is_near_a_target = |word: &str| {
        !similar::get_close_matches(word, &["build", "check", "install", "test"], 1, 0.7).is_empty()
    };
    let is_misspelt = (item.purpose == Purpose::Usage
        || item.purpose == Purpose::Upkeep && item.text().split(' ').any(is_near_a_target))
        && !item.is_optional
        && item
            .calls
            .iter()
            .any(|call| ecosystem::sets_projects_up(&call.tool));
    !is_done_already(item)
        && !own
            .filter_map(Planned::written)
            .any(|written| written.span().contains(&item.command.span().start))
        && (in_block && (fits || !item.purpose.is_setup()) || in_section && is_misspelt)
}

fn role_of(item: &Item) -> Role {
    if item.purpose == Purpose::Test {
        Role::Test
    } else {
        Role::Side
    }
}

/// Each goes after the last step that stands above it on its page, or else before the first.
fn add_missed(candidate: &mut Candidate) {
    let mut pages = Vec::from_iter(candidate.steps.iter().map(|step| Arc::clone(&step.page)));
    pages.dedup_by(|one, other| one.path == other.path);
    for page in pages {
        for item in page.items.iter().filter(|item| is_typed(item)) {
            if !is_missed(item, &page, candidate) {
                continue;
            }
            let (steps, new) = (
                &mut candidate.steps,
                Planned::typed(&page, item, role_of(item)),
            );
            let is_beside = |step: &Planned| {
                step.page.path == page.path
                    && step.section() == new.section()
                    && step.wish().is_none()
            };
            let after = steps
                .iter()
                .rposition(|step| is_beside(step) && step.offset() < new.offset())
                .map(|at| at + 1);
            let at = after
                .or_else(|| steps.iter().position(is_beside))
                .unwrap_or(steps.len());
            steps.insert(at, new);
        }
    }
    // Whatever stands in a block of the set-up is a step of it, and no example.
    let setting_up = candidate.steps.iter().filter(|step| sets_up(step));
    let blocks = Vec::from_iter(
        setting_up.filter_map(|step| Some((item_of(step)?.clone(), step.page.path.clone()))),
    );
    for step in &mut candidate.steps {
        let is_among = |item: &Item| {
            blocks
                .iter()
                .any(|(other, path)| *path == step.page.path && other.shares_block_with(item))
        };
        step.is_among_set_up = item_of(step).is_some_and(is_among);
    }
}

/// The first section on setting up, where no route could be made out of it.
fn first_section(manual: &Manual, base: &Recipe, subject: &Subject<'_>) -> Option<Candidate> {
    let is_about_set_up = |step: &Planned| {
        step.is_under(regex!(
            r"(?i)install|build|compil|set.?up|develop|source|start|working|contribut|hack"
        )) && !step.is_under(other_matters())
    };
    let all = manual.pages.iter().flat_map(|page| {
        page.items
            .iter()
            .filter(|item| is_typed(item))
            .map(move |item| Planned::typed(page, item, role_of(item)))
    });
    let all = Vec::from_iter(all);
    let is_telling = |step: &&Planned| {
        step.parsed
            .calls
            .iter()
            .any(|call| ecosystem::sets_projects_up(&call.tool) || call.program.value.contains('/'))
    };
    let first = all
        .iter()
        .filter(is_telling)
        .find(|step| is_about_set_up(step))
        .or(all.iter().find(is_telling))?;
    let steps = all
        .iter()
        .filter(|step| step.page.path == first.page.path && step.section() == first.section());
    let base = Recipe {
        document: first.page.path.clone(),
        ..base.clone()
    };
    let toolset = ecosystem::owner_of(subject.facts)
        .usual_toolset()
        .or(first.parsed.toolset)?;
    Some(Candidate::new(base, steps.cloned().collect(), toolset))
}

/// The best route as it is written, with all that a reader would type beside it.
pub(crate) fn as_read(
    manual: &Manual,
    base: &Recipe,
    subject: &Subject<'_>,
) -> Result<Candidate, GivenUp> {
    let best = plan(manual, base, subject, AllowedEdits::default()).map(|mut all| all.remove(0));
    let mut candidate =
        best.or_else(|given_up| first_section(manual, base, subject).ok_or(given_up))?;
    add_missed(&mut candidate);
    // The reader has the usual tools.
    candidate.image = Some(draft::full_image(&candidate, subject));
    Ok(candidate)
}

/// As [`draft::draft`], which makes allowances for a clone that its block does not enter. This makes none.
pub(crate) fn literal_draft(candidate: &mut Candidate, subject: &Subject<'_>) -> Result<Recipe> {
    let steps = candidate.steps.clone();
    let mut recipe = draft::draft(candidate, subject)?;
    let Some(at) = steps
        .iter()
        .position(|step| step.parsed.has(Purpose::Clone))
    else {
        return Ok(recipe);
    };
    let mut targets = steps[at]
        .parsed
        .calls
        .iter()
        .filter_map(|call| call.intent.clone_target());
    let Some((_, folder)) = targets.next().filter(|_| recipe.start != Start::Clone) else {
        return Ok(recipe);
    };
    let next = steps.get(at + 1).and_then(item_of);
    let goes_on = next
        .zip(item_of(&steps[at]))
        .is_some_and(|(next, clone)| next.shares_block_with(clone) || next.has(Purpose::Enter));
    let is_vague = |step: &Planned| {
        shell::placeholders(step.parsed.text()).next().is_some()
            || step.parsed.text().split(' ').skip(1).any(is_stand_in)
    };
    if goes_on && !steps[at..=at + 1].iter().any(is_vague) {
        recipe
            .placeholders
            .retain(|text, _| !text.starts_with("cd "));
        (recipe.start, recipe.folder) = (Start::Clone, Some(folder.to_owned()));
        candidate.steps.clone_from(&steps);
        recipe.steps = super::patching::Patched::new(candidate, &recipe.document)?.steps;
    }
    Ok(recipe)
}
