//! A project's documents together with the parts of them that are the set-up steps. No I/O.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::step::{Passage, Step};
use super::template::{self, Filling, Slot};
use super::{Edit, Place, Quote};
use crate::text::document::{Command, Document, Format, Splice};
use crate::{Error, Result};

/// How far from a command a reader still takes text in with it.
const NEARBY_LINES: usize = 12;

#[derive(Clone, Debug)]
pub(crate) struct Procedure {
    document: Document,
    steps: Vec<Command>,
    /// One for each step.
    quotes: Vec<Quote>,
    already_broken: Vec<Command>,
}

/// The first two steps that overlap or are out of order, as indices. A reader may go from section to
/// section in any order, and reads each before typing its commands from the top.
fn misordered(document: &Document, steps: &[Command], quotes: &[Quote]) -> Option<(usize, usize)> {
    steps.iter().enumerate().find_map(|(at, later)| {
        let before = steps[..at]
            .iter()
            .zip(quotes)
            .position(|(earlier, quote)| {
                let is_elsewhere = quote.is_worded()
                    || quotes[at].is_worded()
                    || earlier.file() != later.file()
                    || document.section(earlier) != document.section(later);
                later.span().start < earlier.span().end
                    && !(is_elsewhere && later.span().end <= earlier.span().start)
            })?;
        Some((before, at))
    })
}

impl Procedure {
    /// Finds the quoted steps in `text`: the document at `path`, joined with any others.
    pub fn new(
        path: &str,
        text: String,
        quotes: &[Quote],
        already_broken: &[Quote],
    ) -> Result<Self> {
        let format = Format::of(path, crate::text::document::pages::split(&text)[0].text);
        let document = Document::parse(text, format).map_err(|error| error.at(path))?;
        let commands = document.commands();
        let find = |quote: &Quote| {
            let found = quote.find(&document, &commands);
            found.map_err(|error| error.at(quote.file.as_deref().unwrap_or(path)))
        };
        let all = |quotes: &[Quote]| quotes.iter().map(find).collect::<Result<Vec<_>>>();
        let (steps, already_broken) = (all(quotes)?, all(already_broken)?);
        if let Some((earlier, later)) = misordered(&document, &steps, quotes) {
            return Err(Error::input(format!(
                "steps {} and {} overlap or are out of order: the recipe must list its steps once each, and the commands of one section in the document's order; a patch can move one",
                earlier + 1,
                later + 1
            ))
            .at(path));
        }
        Ok(Self {
            document,
            steps,
            quotes: quotes.to_vec(),
            already_broken,
        })
    }

    pub fn document(&self) -> &Document {
        &self.document
    }

    /// As the documents have them.
    pub fn steps(&self) -> &[Command] {
        &self.steps
    }

    /// Whether the step at `index` is a sentence or a snippet.
    pub fn is_worded(&self, index: usize) -> bool {
        self.quotes.get(index).is_some_and(Quote::is_worded)
    }

    pub fn quotes(&self) -> &[Quote] {
        &self.quotes
    }

    /// The words of a sentence that its command uses. A snippet has none, since it is used whole.
    pub fn slots(&self, index: usize) -> Vec<Slot> {
        let template = self.quotes[index].template().unwrap_or("");
        template::slots_in(template, self.steps[index].text())
    }

    /// What runs at `place` when the document has `written` there. `meanings` has what new words stand for.
    pub(super) fn step(
        &self,
        place: Place,
        written: &Command,
        meanings: &BTreeMap<String, String>,
    ) -> Step {
        let typed = Quote::default();
        let quote = match place {
            Place::Step(index) => &self.quotes[index],
            Place::Before(_) => &typed,
        };
        let original = self.steps[place.step()].text();
        let filled = |template: &Option<String>, filling| {
            Some(template::fill(
                template.as_ref()?,
                original,
                written.text(),
                filling,
                meanings,
            ))
        };
        Step {
            place,
            passage: Passage::of(written),
            run: filled(&quote.run, Filling::ShellWords),
            answer: filled(&quote.answer, Filling::Plain),
            input: quote.input.clone(),
            ready: quote.ready.clone(),
            invented: BTreeSet::new(),
        }
    }

    /// The steps with no fault in them.
    pub fn original_steps(&self) -> Vec<Step> {
        let step = |(index, written)| self.step(Place::Step(index), written, &BTreeMap::new());
        Vec::from_iter(self.steps.iter().enumerate().map(step))
    }

    /// Whether `steps` do what its own do.
    pub fn has_steps(&self, steps: &[Step]) -> bool {
        let own = self.original_steps();
        own.len() == steps.len()
            && own
                .iter()
                .zip(steps)
                .all(|(own, other)| own.acts_like(other))
    }

    /// The documents with a mere `true` for each step, which tells nothing about any fault.
    pub fn without_steps(&self) -> String {
        let mut spans = Vec::from_iter(self.steps.iter().map(Command::span));
        spans.sort_by_key(|span| span.start);
        let (whole, mut text, mut done) = (self.document.text(), String::new(), 0);
        for span in spans {
            text.extend([&whole[done.min(span.start)..span.start], "true"]);
            done = done.max(span.end);
        }
        text + &whole[done..]
    }

    pub fn already_broken(&self) -> &[Command] {
        &self.already_broken
    }

    /// The text within a few lines of `step`, without the steps themselves.
    pub fn surroundings(&self, step: &Command) -> String {
        let lines = |number: usize| self.document.line_range(step.file(), number);
        let window = lines(step.line().saturating_sub(NEARBY_LINES).max(1)).start
            ..lines(step.last_line() + NEARBY_LINES).end;
        let characters = self.document.text()[window.clone()].char_indices();
        characters
            .filter(|(at, _)| {
                !self
                    .steps
                    .iter()
                    .any(|step| step.span().contains(&(window.start + at)))
            })
            .map(|(_, c)| c)
            .collect()
    }

    /// What `document`, which `splices` made of its own, has where it had its steps: each with that
    /// step's index, in their order. What is left of an omitted one is around where it stood.
    pub(super) fn steps_in(
        &self,
        document: &Document,
        splices: &[Splice],
        edits: &[&Edit],
    ) -> Option<Vec<(usize, Command)>> {
        let region = |index: usize| {
            let around = edits.iter().find_map(|edit| match edit {
                Edit::Omit { step, around } if *step == index => Some(around[0]..around[1]),
                _ => None,
            });
            Splice::carry(splices, &around.unwrap_or_else(|| self.region(index)))
        };
        let (worded, typed): (Vec<usize>, Vec<usize>) =
            (0..self.steps.len()).partition(|index| self.is_worded(*index));
        let regions: Vec<Range<usize>> = typed.iter().copied().map(region).collect();
        let mut found = Vec::new();
        for command in document.commands_in(&regions) {
            // What was put in between two steps belongs to the later.
            let at = regions
                .iter()
                .rposition(|region| region.contains(&command.span().start))?;
            found.push((typed[at], command));
        }
        for index in worded {
            found.push((index, document.passage(region(index))?));
        }
        found.sort_by_key(|(index, _)| *index);
        Some(found)
    }

    pub(super) fn spliced(&self, splices: &[Splice]) -> Option<Document> {
        let text = Splice::apply(splices, self.document.text())?;
        Splice::undo(splices, &text).filter(|restored| restored == self.document.text())?;
        Document::parse(text, self.document.format()).ok()
    }

    /// What `splices` do to the steps.
    pub fn edits_by(&self, splices: &[Splice]) -> Option<Vec<Edit>> {
        let found = self.steps_in(&self.spliced(splices)?, splices, &[])?;
        let mut edits = Vec::new();
        for (step, original) in self.steps.iter().enumerate() {
            let own = found.iter().filter(|(index, _)| *index == step);
            let mut texts = Vec::from_iter(own.map(|(_, command)| command.text().to_owned()));
            let last = texts.pop();
            edits.extend(
                texts
                    .into_iter()
                    .map(|text| Edit::InsertBefore { step, text }),
            );
            match last {
                None => edits.push(Edit::Delete { step }),
                Some(text) if text != original.text() => edits.push(Edit::Replace { step, text }),
                Some(_) => {}
            }
        }
        Some(edits)
    }

    /// The procedure of the documents that `splices` make, taken as right.
    pub fn corrected(&self, splices: &[Splice]) -> Option<Self> {
        let document = self.spliced(splices)?;
        let found = self.steps_in(&document, splices, &[])?;
        let quote = |(at, (index, command)): (usize, &(usize, Command))| {
            let (old, was) = (&self.quotes[*index], self.steps[*index].text());
            let follow = |template: &Option<String>| {
                Some(template::followed(template.as_ref()?, was, command.text()))
            };
            let is_inserted = found.get(at + 1).is_some_and(|(next, _)| next == index);
            match (is_inserted, old.is_worded()) {
                (true, _) => Quote::of(command),
                _ if command.text() == was => Quote {
                    line: command.line(),
                    ..old.clone()
                },
                (_, is_worded) => Quote {
                    line: command.line(),
                    text: match is_worded {
                        true => Quote::of_passage(command, &document).text,
                        false => command.text().to_owned(),
                    },
                    run: follow(&old.run),
                    answer: follow(&old.answer),
                    ..old.clone()
                },
            }
        };
        let quotes = Vec::from_iter(found.iter().enumerate().map(quote));
        let commands = document.commands();
        let steps = quotes
            .iter()
            .map(|quote| quote.find(&document, &commands).ok());
        Some(Self {
            steps: steps.collect::<Option<_>>()?,
            already_broken: self.already_broken_in(&document, splices),
            quotes,
            document,
        })
    }

    pub(super) fn already_broken_in(
        &self,
        document: &Document,
        splices: &[Splice],
    ) -> Vec<Command> {
        let carried = |command: &Command| Splice::carry(splices, &self.document.region(command));
        document.commands_in(&Vec::from_iter(self.already_broken.iter().map(carried)))
    }

    /// The bytes that belong to the step at `index`.
    fn region(&self, index: usize) -> Range<usize> {
        match self.is_worded(index) {
            true => self.steps[index].span(),
            false => self.document.region(&self.steps[index]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_out_of_order_are_named() {
        let text = "```sh\n./configure\nmake\nmake install\n```\n";
        let quotes = [(2, "./configure"), (4, "make install"), (3, "make")].map(|(line, text)| {
            serde_json::from_value(serde_json::json!({"line": line, "text": text})).unwrap()
        });
        let error = Procedure::new("README.md", text.into(), &quotes, &[]).unwrap_err();
        assert!(error.to_string().contains("steps 2 and 3"), "{error}");
    }
}
