//! Everything that is worth trying for one project, best first.

use std::collections::BTreeSet;

use super::item::Item;
use super::route::{Route, routes};
use super::{GivenUp, Reason, RecipeSummary, author, classify, documents, draft, repair};
use crate::ecosystem::{Purpose, Subject};
use crate::project::recipe::patch::{self, Hunk};
use crate::project::recipe::{Origin, Recipe};
use crate::text::document::{Document, Format};
use crate::{Error, Result, limits};

/// How many routes of each origin are tried.
const MOST_ROUTES: usize = 4;

/// Which changes to the document the user allows.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub(crate) struct AllowedEdits {
    pub repair: bool,
    pub author: bool,
}

pub(super) struct Candidate {
    /// The source, the document and its patch.
    pub base: Recipe,
    pub route: Route,
    /// The document's own test commands.
    pub tests: Vec<Item>,
}

struct Page<'a> {
    path: &'a str,
    document: Document,
    items: Vec<Item>,
}

impl<'a> Page<'a> {
    fn new(path: &'a str, text: String, subject: &Subject<'_>) -> Result<Self> {
        let format = Format::of(path, &text);
        let document = Document::parse(text, format).map_err(|error| error.at(path))?;
        if document.commands().len() > limits::DOCUMENT_COMMANDS {
            return Err(Error::Input(format!(
                "{path} has more than {} commands; write its recipe yourself",
                limits::DOCUMENT_COMMANDS
            )));
        }
        Ok(Self {
            path,
            items: classify(&document, subject),
            document,
        })
    }

    fn candidates(&self, base: &Recipe, subject: &Subject<'_>) -> Vec<Candidate> {
        let tests: Vec<Item> = self
            .items
            .iter()
            .filter(|item| item.purpose == Purpose::Test)
            .cloned()
            .collect();
        let base = Recipe {
            document: self.path.to_owned(),
            ..base.clone()
        };
        routes(&self.items, subject)
            .into_iter()
            .map(|route| Candidate {
                base: base.clone(),
                route,
                tests: tests.clone(),
            })
            .collect()
    }

    /// The best route of the patched page that takes all the patch's commands.
    fn patched(
        &self,
        patch: Vec<Hunk>,
        origin: Origin,
        base: &Recipe,
        subject: &Subject<'_>,
    ) -> Option<Candidate> {
        let page = Self::new(
            self.path,
            patch::apply(&patch, None, self.document.text()).ok()?,
            subject,
        )
        .ok()?;
        let is_new = |item: &Item| {
            patch.iter().any(|hunk| {
                (hunk.line..=hunk.line + hunk.new.lines().count() - 1)
                    .contains(&item.command.line())
                    || origin == Origin::Authored && item.command.line() >= hunk.line
            })
        };
        let new: Vec<Item> = page
            .items
            .iter()
            .filter(|item| is_new(item))
            .cloned()
            .collect();
        let candidates = page.candidates(
            &Recipe {
                origin,
                patch: patch.clone(),
                ..base.clone()
            },
            subject,
        );
        let mut candidate = candidates.into_iter().find(|candidate| {
            candidate.route.steps.iter().any(is_new)
                && (origin != Origin::Authored
                    || new
                        .iter()
                        .any(|item| item.command.line() == candidate.route.anchor))
        })?;
        if origin == Origin::Authored {
            candidate.route.steps = new;
        } else {
            candidate.route.steps.retain(|step| !is_new(step));
            candidate.route.steps.extend(new);
            candidate
                .route
                .steps
                .sort_by_key(|step| step.command.span().start);
        }
        Some(candidate)
    }
}

fn best_distinct(candidates: impl Iterator<Item = Candidate>) -> Vec<Candidate> {
    let mut seen = BTreeSet::new();
    let script = |candidate: &Candidate| {
        candidate
            .route
            .steps
            .iter()
            .map(|step| step.command.text().to_owned())
            .collect::<Vec<_>>()
    };
    candidates
        .filter(|candidate| seen.insert(script(candidate)))
        .take(MOST_ROUTES)
        .collect()
}

/// `read` gives the text of a file of the project, and `base` names its source.
pub(super) fn plan(
    read: &dyn Fn(&str) -> Result<String>,
    base: &Recipe,
    subject: &Subject<'_>,
    allowed_edits: AllowedEdits,
) -> Result<Vec<Candidate>, GivenUp> {
    let mut refusals = Vec::new();
    let mut open = |path| {
        let page = read(path).and_then(|text| Page::new(path, text, subject));
        page.map_err(|error| refusals.push(error.to_string())).ok()
    };
    let readme = documents::readme(subject.facts).and_then(&mut open);
    let others: Vec<Page<'_>> = documents::others(
        subject.facts,
        readme.as_ref().map_or("", |page| page.document.text()),
    )
    .into_iter()
    .filter_map(open)
    .collect();
    let pages = || readme.iter().chain(&others);

    let mut written: Vec<Candidate> = pages()
        .flat_map(|page| page.candidates(base, subject))
        .collect();
    // The README's own procedure goes first; a single command of it has to compete.
    written.sort_by_key(|Candidate { base, route, .. }| {
        (
            !(Some(base.document.as_str()) == readme.as_ref().map(|page| page.path)
                && route.promise >= 15
                && route.steps.len() > 1),
            -route.promise,
        )
    });
    // One that cannot work is still run, to show where the document breaks.
    let has_hope = written.iter().any(|candidate| candidate.route.promise >= 0);
    let written = written
        .into_iter()
        .filter(|candidate| candidate.route.promise >= 0 || !has_hope);
    let mut candidates = best_distinct(written.take(if has_hope { usize::MAX } else { 1 }));
    if allowed_edits.repair {
        let repaired = pages().flat_map(|page| {
            repair::repairs(&page.document, &page.items, subject)
                .into_iter()
                .filter_map(|patch| page.patched(patch, Origin::Repaired, base, subject))
        });
        candidates.extend(best_distinct(repaired));
    }
    if allowed_edits.author {
        let blank = Page::new("README.md", String::new(), subject).ok();
        // A README that could not be read is not a blank one.
        let blank = blank.filter(|_| !subject.facts.has_file("README.md"));
        for page in readme.as_ref().or(blank.as_ref()).into_iter() {
            let sections = author::sections(&page.document, subject);
            candidates.extend(best_distinct(
                sections
                    .into_iter()
                    .filter_map(|patch| page.patched(patch, Origin::Authored, base, subject)),
            ));
        }
    }
    let (reason, what) = match () {
        () if !candidates.is_empty() => return Ok(candidates),
        () if !refusals.is_empty() => {
            return Err(GivenUp {
                reason: Reason::NoDocument,
                detail: refusals.join("\n"),
            });
        }
        () if pages().next().is_none() => (
            Reason::NoDocument,
            "it has no README or other set-up document",
        ),
        () if pages()
            .flat_map(|page| &page.items)
            .any(|item| item.purpose == Purpose::Published) =>
        {
            (
                Reason::PublishedOnly,
                "its documents only install the published package",
            )
        }
        () => (
            Reason::NoSteps,
            "its documents have no steps that build or install the checkout",
        ),
    };
    let remedy = if allowed_edits.author {
        ", and it has no build file that breakme knows"
    } else {
        "; --author drafts a from-source section"
    };
    Err(GivenUp {
        reason,
        detail: format!("{what}{remedy}"),
    })
}

/// The [`plan`] in short, for a dry run.
pub(crate) fn summaries(
    read: &dyn Fn(&str) -> Result<String>,
    base: &Recipe,
    subject: &Subject<'_>,
    allowed_edits: AllowedEdits,
) -> Result<Vec<RecipeSummary>, GivenUp> {
    let summary = |mut candidate: Candidate| {
        let recipe = draft::draft(&candidate.base, &mut candidate.route, subject);
        RecipeSummary::of(subject.name, &recipe)
    };
    Ok(Vec::from_iter(
        plan(read, base, subject, allowed_edits)?
            .into_iter()
            .map(summary),
    ))
}
