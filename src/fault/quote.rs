//! How a recipe names a step of its documents, and finding it there. No I/O.

use newline_converter::dos2unix;
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::template;
use crate::text::document::{Command, Document};
use crate::{Error, Result};

/// Stands for the middle of a long sentence or snippet.
const GAP: &str = " ... ";
/// Longer ones are quoted by their ends.
const MOST_QUOTED_BYTES: usize = 48;

/// A command, sentence or snippet of a document, after any patch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Quote {
    /// The recipe's `document` if left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub line: usize,
    pub text: String,
    /// What a sentence or snippet asks for, with its words in `{{ }}`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
    /// What a sentence says to type at the next prompt of the command before it, likewise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer: Option<String>,
    /// What a reader types at the prompts that the documents leave open.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub input: Vec<String>,
    /// The step starts a service, which is ready once this command succeeds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ready: Option<String>,
}

impl Quote {
    pub fn of(command: &Command) -> Self {
        Self {
            file: command.file().map(str::to_owned),
            line: command.line(),
            text: command.text().to_owned(),
            ..Self::default()
        }
    }

    /// Quotes a sentence or snippet, by as few words from its two ends as tell it apart.
    pub fn of_passage(passage: &Command, document: &Document) -> Self {
        let words = Vec::from_iter(passage.text().split_whitespace());
        let with_text = |text: String| Self {
            text,
            ..Self::of(passage)
        };
        let whole = with_text(words.join(" "));
        let by_ends = (2..words.len() / 2).map(|count| {
            let (head, tail) = (&words[..count], &words[words.len() - count..]);
            with_text(format!("{}{GAP}{}", head.join(" "), tail.join(" ")))
        });
        by_ends
            .take(12)
            .filter(|_| whole.text.len() > MOST_QUOTED_BYTES)
            .find(|short| {
                short
                    .find_passage(document)
                    .is_some_and(|found| found.span() == passage.span())
            })
            .unwrap_or(whole)
    }

    /// Whether `template` can be that of a passage that reads `text`.
    pub fn follows(template: &str, text: &str) -> bool {
        template::flaw(template, text).is_none()
    }

    /// What `template` runs for a passage that reads `text`.
    pub fn command_of(template: &str, text: &str) -> String {
        template::fill(
            template,
            text,
            text,
            template::Filling::ShellWords,
            &Default::default(),
        )
    }

    /// Whether it is a sentence or a snippet, and so no command as it stands.
    pub fn is_worded(&self) -> bool {
        self.template().is_some()
    }

    pub(super) fn template(&self) -> Option<&str> {
        self.run.as_deref().or(self.answer.as_deref())
    }

    /// The passage that begins on its line. White space and quote marks in the margin may differ.
    fn find_passage(&self, document: &Document) -> Option<Command> {
        let words = |part: &str| {
            Vec::from_iter(part.split_whitespace().map(regex::escape)).join(r"\s[\s>]*")
        };
        let pattern = Vec::from_iter(self.text.split(GAP).map(words)).join(r"[^\x00]*?");
        let line = document.line_range(self.file.as_deref(), self.line);
        let found = Regex::new(&pattern)
            .ok()?
            .find_at(document.text(), line.start)
            .filter(|found| line.contains(&found.start()) && !found.is_empty())?;
        document.passage(found.range())
    }

    fn find_command(&self, document: &Document, commands: &[Command]) -> Result<Command> {
        let text = dos2unix(&self.text);
        let is_quoted = |command: &&Command| {
            command.text() == text.trim() && command.file() == self.file.as_deref()
        };
        let mut guessed = commands
            .iter()
            .filter(|command| command.line() == self.line);
        if let Some(command) = guessed.find(is_quoted) {
            return Ok(command.clone());
        }
        // A recipe may also name a command that the parser would not have guessed.
        let on_line = document.commands_in(&[document.line_range(self.file.as_deref(), self.line)]);
        if let Some(command) = on_line.iter().find(is_quoted) {
            return Ok(command.clone());
        }
        let there = on_line.first().map_or("no command".to_owned(), |command| {
            format!("`{}`", command.text())
        });
        let remedy = match commands
            .iter()
            .filter(is_quoted)
            .min_by_key(|command| command.line().abs_diff(self.line))
        {
            Some(moved) => format!(
                "that command is now on line {}, so update the recipe",
                moved.line()
            ),
            None => "`breakme parse` lists its commands, and `breakme add` writes a new recipe"
                .to_owned(),
        };
        Err(Error::Input(format!(
            "line {} no longer matches the recipe: it has {there}, not `{text}`; {remedy}",
            self.line
        )))
    }

    /// `commands` are all of the document's.
    pub fn find(&self, document: &Document, commands: &[Command]) -> Result<Command> {
        let Some(template) = self.template() else {
            return self.find_command(document, commands);
        };
        let Self { line, text, .. } = self;
        let passage = self.find_passage(document).ok_or_else(|| {
            Error::Input(format!(
                "line {line} no longer matches the recipe: `{text}` does not begin there; quote the document as it is written, markup included"
            ))
        })?;
        match template::flaw(template, passage.text()) {
            Some(flaw) => Err(Error::Input(format!(
                "the step at line {line}: `{template}` {flaw}"
            ))),
            None => Ok(passage),
        }
    }
}
