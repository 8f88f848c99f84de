//! A document together with the commands in it that are the set-up steps. No I/O.

use std::ops::Range;

use newline_converter::dos2unix;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::document::{Command, Document, Format};
use crate::{Error, Result};

/// How far from a command a reader still takes text in with it.
const NEARBY_LINES: usize = 12;

/// A command of the document, after any patch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Quote {
    pub line: usize,
    pub text: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Procedure {
    document: Document,
    steps: Vec<Command>,
    already_broken: Vec<Command>,
}

fn find(document: &Document, commands: &[Command], quote: &Quote) -> Result<Command> {
    let text = dos2unix(&quote.text);
    let is_quoted = |command: &&Command| command.text() == text.trim();
    let mut guessed = commands
        .iter()
        .filter(|command| command.line() == quote.line);
    if let Some(command) = guessed.find(is_quoted) {
        return Ok(command.clone());
    }
    // A recipe may also name a command that the parser would not have guessed.
    let on_line = document.commands_in(&[document.line_range(quote.line)]);
    if let Some(command) = on_line.iter().find(is_quoted) {
        return Ok(command.clone());
    }
    let there = on_line.first().map_or("no command".to_owned(), |command| {
        format!("`{}`", command.text())
    });
    let remedy = match commands
        .iter()
        .filter(is_quoted)
        .min_by_key(|command| command.line().abs_diff(quote.line))
    {
        Some(moved) => format!(
            "that command is now on line {}, so update the recipe",
            moved.line()
        ),
        None => {
            "`breakme parse` lists its commands, and `breakme add` writes a new recipe".to_owned()
        }
    };
    Err(Error::Input(format!(
        "line {} no longer matches the recipe: it has {there}, not `{text}`; {remedy}",
        quote.line
    )))
}

impl Procedure {
    /// Finds the quoted commands in `text`, the document at `path`.
    pub fn new(
        path: &str,
        text: String,
        steps: &[Quote],
        already_broken: &[Quote],
    ) -> Result<Self> {
        let build = || {
            let format = Format::of(path, &text);
            let document = Document::parse(text, format)?;
            let commands = document.commands();
            let all = |quotes: &[Quote]| {
                quotes
                    .iter()
                    .map(|quote| find(&document, &commands, quote))
                    .collect::<Result<Vec<_>>>()
            };
            let (steps, already_broken) = (all(steps)?, all(already_broken)?);
            if !steps.is_sorted_by(|earlier, later| earlier.span().end <= later.span().start) {
                return Err(Error::input(
                    "the recipe must list its steps once each, in the document's order; a patch can move one",
                ));
            }
            Ok(Self {
                document,
                steps,
                already_broken,
            })
        };
        build().map_err(|error| error.at(path))
    }

    pub fn document(&self) -> &Document {
        &self.document
    }

    pub fn steps(&self) -> &[Command] {
        &self.steps
    }

    pub fn has_steps<'a>(&self, texts: impl Iterator<Item = &'a str>) -> bool {
        texts.eq(self.steps.iter().map(Command::text))
    }

    pub fn already_broken(&self) -> &[Command] {
        &self.already_broken
    }

    /// The text within a few lines of `step`, without the steps themselves.
    pub fn surroundings(&self, step: &Command) -> String {
        let lines = |number: usize| self.document.line_range(number);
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

    pub fn regions(&self, commands: &[Command]) -> Vec<Range<usize>> {
        commands
            .iter()
            .map(|command| self.document.region(command))
            .collect()
    }
}
