//! One step of a document that may have faults: where it stands, and what it does.

use std::collections::BTreeSet;

use super::Place;
use crate::text::document::Command;

/// A command, sentence or snippet of a document, by its lines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Passage {
    /// None in the first document.
    pub file: Option<String>,
    pub line: usize,
    pub last_line: usize,
    pub text: String,
}

impl Passage {
    pub(super) fn of(command: &Command) -> Self {
        Self {
            file: command.file().map(str::to_owned),
            line: command.line(),
            last_line: command.last_line(),
            text: command.text().to_owned(),
        }
    }

    pub fn covers(&self, line: usize) -> bool {
        (self.line..=self.last_line).contains(&line)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Step {
    pub place: Place,
    pub passage: Passage,
    /// What runs in place of the passage's own text.
    pub run: Option<String>,
    /// It runs nothing, and types this at a prompt of the command before it.
    pub answer: Option<String>,
    /// Typed at its prompts, after any answers that follow it.
    pub input: Vec<String>,
    /// It starts a service, which is ready once this succeeds.
    pub ready: Option<String>,
    /// The names that a fault made this step ask for.
    pub invented: BTreeSet<String>,
}

impl Step {
    /// The command that it runs.
    pub fn text(&self) -> &str {
        match (&self.run, &self.answer) {
            (_, Some(_)) => ":",
            (run, None) => run.as_ref().unwrap_or(&self.passage.text),
        }
    }

    /// A plain command that is run in place of this step.
    pub fn with_text(&self, text: String) -> Self {
        Self {
            place: self.place,
            passage: self.passage.clone(),
            run: Some(text),
            answer: None,
            input: Vec::new(),
            ready: None,
            invented: BTreeSet::new(),
        }
    }

    pub fn acts_like(&self, other: &Self) -> bool {
        (self.text(), &self.answer, &self.input, &self.ready)
            == (other.text(), &other.answer, &other.input, &other.ready)
    }
}
