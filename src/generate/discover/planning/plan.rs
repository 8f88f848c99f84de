//! Everything that is worth trying for one project, best first. No I/O.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::author;
use super::candidate::Candidate;
use super::headings::other_matters;
use super::planned::Role;
use super::repair;
use super::route::{Route, routes};
use super::whole::whole;
use crate::Result;
use crate::ecosystem::{Purpose, Subject};
use crate::generate::discover::GivenUp;
use crate::generate::discover::Reason;
use crate::generate::discover::reading::documents;
use crate::generate::discover::reading::item::Item;
use crate::generate::discover::reading::manual::{Manual, Page};
use crate::project::recipe::patch::{self, Hunk};
use crate::project::recipe::{Origin, Recipe};

/// How many routes of each origin are tried.
const MOST_ROUTES: usize = 4;
/// How many of a page's routes are followed to their end, to see which is fullest.
const ROUTES_PER_PAGE: usize = 4;

/// Instructions for the published release are only worth moving to the checkout if they are a procedure.
const LEAST_STEPS_FOR_USERS: usize = 4;

/// Which changes to the documents the user allows.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub(crate) struct AllowedEdits {
    pub repair: bool,
    pub author: bool,
}

struct Planner<'a> {
    manual: &'a Manual,
    base: &'a Recipe,
    subject: &'a Subject<'a>,
}

impl Planner<'_> {
    fn candidate(&self, page: &Arc<Page>, route: &Route, origin: Origin) -> Candidate {
        let steps = whole(self.manual, page, route, self.subject);
        let start = self
            .manual
            .start()
            .filter(|start| steps.iter().any(|step| step.page.path == start.path));
        let is_aside = steps
            .iter()
            .any(|step| step.role == Role::Main && step.is_under(other_matters()));
        // A release has its submodules' files, and so is built without the steps for a clone.
        let needs_history = route
            .steps
            .iter()
            .any(|step| step.text().contains("git submodule"))
            && !self.subject.facts.has_file(".gitmodules");
        let is_example = documents::own_folder(&page.path, self.subject.facts).is_some();
        let is_start = self
            .manual
            .start()
            .is_some_and(|start| start.path == page.path);
        let depth = 3 * steps.len().saturating_sub(route.steps.len()).min(6) as i32;
        let promise = route.promise + depth + 5 * i32::from(is_start)
            - 15 * i32::from(is_aside || needs_history)
            - 6 * i32::from(is_example);
        let base = Recipe {
            document: start.unwrap_or(page).path.clone(),
            origin,
            ..self.base.clone()
        };
        Candidate {
            promise: if route.promise < 0 {
                route.promise
            } else {
                promise.max(0)
            },
            ..Candidate::new(base, steps, route.toolset)
        }
    }

    fn as_written(&self) -> Vec<Candidate> {
        let mut all = Vec::new();
        for page in &self.manual.pages {
            let best = routes(&page.items, self.subject)
                .into_iter()
                .take(ROUTES_PER_PAGE);
            all.extend(best.map(|route| self.candidate(page, &route, Origin::AsWritten)));
        }
        all.sort_by_key(|candidate| -candidate.promise);
        // One that cannot work is still run, to show where the document breaks.
        let hopeful = all
            .iter()
            .filter(|candidate| candidate.promise >= 0)
            .count();
        all.truncate(hopeful.max(1));
        best_distinct(all.into_iter())
    }

    /// The best route of the patched page that takes all the patch's commands.
    fn patched(&self, page: &Page, patch: &[Hunk], origin: Origin) -> Option<Candidate> {
        let text = patch::apply(patch, None, page.document.text()).ok()?;
        let page = Arc::new(page.patched(text, self.subject).ok()?);
        let is_new = |item: &Item| {
            let line = item.command.line();
            patch.iter().any(|hunk| {
                line >= hunk.line
                    && (origin == Origin::Authored || line < hunk.line + hunk.new.lines().count())
            })
        };
        let new = Vec::from_iter(page.items.iter().filter(|item| is_new(item)).cloned());
        let mut route = routes(&page.items, self.subject)
            .into_iter()
            .find(|route| {
                route.steps.iter().any(is_new)
                    && (origin != Origin::Authored
                        || new.iter().any(|item| item.command.line() == route.anchor))
            })?;
        route
            .steps
            .retain(|step| origin != Origin::Authored && !is_new(step));
        route.steps.extend(new);
        route.steps.sort_by_key(|step| step.command.span().start);
        Some(self.candidate(&page, &route, origin))
    }

    fn repaired(&self) -> Vec<Candidate> {
        let mut all = Vec::new();
        for page in &self.manual.pages {
            let patched = |patch: Vec<Hunk>| self.patched(page, &patch, Origin::Repaired);
            let (document, items) = (&page.document, &page.items);
            all.extend(
                repair::repairs(document, items, self.subject)
                    .into_iter()
                    .filter_map(patched),
            );
            let for_users = repair::with_checkout(document, items, self.subject)
                .into_iter()
                .filter_map(patched);
            all.extend(
                for_users.filter(|candidate| candidate.steps.len() >= LEAST_STEPS_FOR_USERS),
            );
        }
        all.sort_by_key(|candidate| -candidate.promise);
        best_distinct(all.into_iter())
    }

    fn authored(&self) -> Vec<Candidate> {
        // A README that could not be read is not a blank one.
        let blank = Page::new("README.md", String::new(), self.subject)
            .ok()
            .filter(|_| !self.subject.facts.has_file("README.md"));
        let Some(page) = self.manual.start().map(Arc::as_ref).or(blank.as_ref()) else {
            return Vec::new();
        };
        let sections = author::sections(&page.document, self.subject).into_iter();
        best_distinct(sections.filter_map(|patch| self.patched(page, &patch, Origin::Authored)))
    }
}

fn best_distinct(candidates: impl Iterator<Item = Candidate>) -> Vec<Candidate> {
    let mut seen = BTreeSet::new();
    let script = |candidate: &Candidate| {
        Vec::from_iter(
            candidate
                .steps
                .iter()
                .map(|step| step.parsed.text().to_owned()),
        )
    };
    Vec::from_iter(
        candidates
            .filter(|candidate| seen.insert(script(candidate)))
            .take(MOST_ROUTES),
    )
}

fn why_none(manual: &Manual, allowed_edits: AllowedEdits) -> GivenUp {
    let mut items = manual.pages.iter().flat_map(|page| &page.items);
    let (reason, what) = match () {
        () if !manual.refusals.is_empty() => {
            return GivenUp {
                reason: Reason::NoDocument,
                detail: manual.refusals.join("\n"),
            };
        }
        () if manual.pages.is_empty() => (
            Reason::NoDocument,
            "it has no README or other set-up document",
        ),
        () if items.any(|item| item.purpose == Purpose::Published) => (
            Reason::PublishedOnly,
            "its documents only install the published package",
        ),
        () => (
            Reason::NoSteps,
            "its documents have no steps that build or install the checkout",
        ),
    };
    let remedy = match allowed_edits.author {
        true => ", and it has no build file that breakme knows",
        false => "; --document names another, and --author drafts a from-source section",
    };
    let lines = [format!("{what}{remedy}")]
        .into_iter()
        .chain(manual.dead_ends());
    GivenUp {
        reason,
        detail: Vec::from_iter(lines).join("\n  "),
    }
}

/// `base` names the source.
pub(crate) fn plan(
    manual: &Manual,
    base: &Recipe,
    subject: &Subject<'_>,
    allowed_edits: AllowedEdits,
) -> Result<Vec<Candidate>, GivenUp> {
    let planner = Planner {
        manual,
        base,
        subject,
    };
    let mut candidates = planner.as_written();
    if allowed_edits.repair {
        candidates.extend(planner.repaired());
    }
    if allowed_edits.author {
        candidates.extend(planner.authored());
    }
    match candidates.is_empty() {
        true => Err(why_none(manual, allowed_edits)),
        false => Ok(candidates),
    }
}
