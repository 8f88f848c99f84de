//! Writes repairs into the documents, and quotes each step where it then stands. No I/O.

use std::collections::BTreeMap;
use std::ops::Range;

use super::candidate::Candidate;
use super::planned::{Planned, Wording};
use super::repair;
use crate::fault::Quote;
use crate::generate::discover::reading::asks::Wish;
use crate::generate::discover::reading::manual::Page;
use crate::project::recipe::patch::{self, Hunk};
use crate::text::document::{Command, Document, Splice};
use crate::{Error, Result};

pub(crate) struct Patched {
    pub steps: Vec<Quote>,
    pub already_broken: Vec<Quote>,
    pub hunks: Vec<Hunk>,
}

/// The step that a repair at `index` is written in front of: the next command, or else the next sentence.
fn anchor(steps: &[Planned], index: usize) -> Option<&Planned> {
    match (steps[index].written(), &steps[index].made_for) {
        (Some(_), _) => return Some(&steps[index]),
        (None, Some(tests)) => return Some(tests),
        (None, None) => {}
    }
    let mut later = steps[index..]
        .iter()
        .filter(|step| step.written().is_some());
    let next = later.clone().next()?;
    later
        .find(|step| step.wish().is_none() && step.page.path == next.page.path)
        .or(Some(next))
}

/// One page with its repairs.
struct Rewritten<'a> {
    page: &'a Page,
    splices: Vec<Splice>,
    document: Document,
}

impl<'a> Rewritten<'a> {
    fn new(page: &'a Page, steps: &[Planned]) -> Result<Self> {
        let mut added: BTreeMap<usize, (&Command, Vec<String>)> = BTreeMap::new();
        let mut splices = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            let Some(anchor) = anchor(steps, index).filter(|anchor| anchor.page.path == page.path)
            else {
                continue;
            };
            match (&step.wording, anchor.written()) {
                (Wording::Added, Some(written)) => added
                    .entry(anchor.offset())
                    .or_insert((written, Vec::new()))
                    .1
                    .push(step.parsed.text().to_owned()),
                (Wording::Typed(written, _), _) if written.text() != step.parsed.text() => {
                    splices.push(page.document.replace(written, step.parsed.text()))
                }
                (Wording::Asked(ask), _) => splices.extend(
                    step.reworded
                        .iter()
                        .map(|text| page.document.replace(&ask.passage, text)),
                ),
                _ => {}
            }
        }
        for (anchor, commands) in added.into_values() {
            let splice = repair::insertion(&page.document, anchor, &commands);
            match splices.iter_mut().find(|other| {
                other.start == splice.start && other.old.is_empty() && other.new.ends_with('\n')
            }) {
                Some(same_place) => same_place.new += &splice.new,
                None => splices.insert(0, splice),
            }
        }
        let text = Splice::apply(&splices, page.document.text())
            .ok_or_else(|| Error::input("two repairs overlap").at(&page.path))?;
        Ok(Self {
            document: Document::parse(text, page.document.format())?,
            page,
            splices,
        })
    }

    /// The bytes that the repairs have put in as lines of their own.
    fn insertions(&self) -> Vec<Range<usize>> {
        let whole_lines = self
            .splices
            .iter()
            .filter(|splice| splice.old.is_empty() && splice.new.ends_with('\n'));
        Vec::from_iter(
            whole_lines.map(|splice| Splice::carry(&self.splices, &(splice.start..splice.start))),
        )
    }

    fn quote(&self, step: &Planned, taken: &[Quote]) -> Option<Quote> {
        let is_it = |command: &Command| command.text() == step.parsed.text();
        let carried = |written: &Command| Splice::carry(&self.splices, &written.span());
        let mut quote = match &step.wording {
            Wording::Added => {
                let mut quotes = self
                    .document
                    .commands_in(&self.insertions())
                    .into_iter()
                    .filter(is_it)
                    .map(|command| Quote::of(&command));
                quotes.find(|quote| {
                    !taken
                        .iter()
                        .any(|old| (old.line, &old.text) == (quote.line, &quote.text))
                })?
            }
            Wording::Typed(written, _) => Quote::of(
                self.document
                    .commands_in(&[carried(written)])
                    .iter()
                    .rfind(|command| is_it(command))?,
            ),
            Wording::Asked(ask) => {
                let span = carried(&ask.passage);
                // Without a repair that was put in right before it.
                let before = self
                    .insertions()
                    .into_iter()
                    .find(|lines| lines.start == span.start);
                let passage = self
                    .document
                    .passage(before.map_or(span.start, |lines| lines.end)..span.end)?;
                let mut quote = Quote::of_passage(&passage, &self.document);
                match ask.wish {
                    Wish::Answer(_) => quote.answer = Some(ask.wish.template()),
                    _ => quote.run = Some(ask.wish.template()),
                }
                quote
            }
        };
        (quote.input, quote.ready) = (step.input.clone(), step.ready.clone());
        Some(quote)
    }
}

impl Patched {
    /// `first` is the path of the recipe's first document.
    pub fn new(candidate: &Candidate, first: &str) -> Result<Self> {
        let steps = &candidate.steps;
        let mut pages = BTreeMap::new();
        for step in (0..steps.len()).filter_map(|index| anchor(steps, index)) {
            if !pages.contains_key(step.page.path.as_str()) {
                pages.insert(step.page.path.as_str(), Rewritten::new(&step.page, steps)?);
            }
        }
        let file = |path: &str| (path != first).then(|| path.to_owned());
        let mut patched = Self {
            steps: Vec::new(),
            already_broken: Vec::new(),
            hunks: Vec::new(),
        };
        for (index, step) in steps.iter().enumerate() {
            let path = anchor(steps, index).map_or("", |anchor| &anchor.page.path);
            let quote = pages
                .get(path)
                .and_then(|page| page.quote(step, &patched.steps));
            let quote = quote.ok_or_else(|| {
                Error::Finding(format!(
                    "this step cannot be written into its document: {}",
                    step.place()
                ))
            })?;
            patched.steps.push(Quote {
                file: file(path),
                ..quote
            });
        }
        let is_under_test = |broken: &&Planned| {
            steps.iter().any(|step| {
                step.page.path == broken.page.path && step.section() == broken.section()
            })
        };
        for step in candidate.already_broken.iter().filter(is_under_test) {
            let quote = pages
                .get(step.page.path.as_str())
                .and_then(|page| page.quote(step, &[]));
            patched.already_broken.extend(quote.map(|quote| Quote {
                file: file(&step.page.path),
                input: Vec::new(),
                ready: None,
                ..quote
            }));
        }
        for Rewritten { page, document, .. } in pages.values() {
            patched.hunks.extend(patch::between(
                file(&page.path),
                &page.published,
                document.text(),
            ));
        }
        Ok(patched)
    }
}
