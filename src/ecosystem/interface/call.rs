//! The program that a simple command really calls, behind `sudo`, `python -m` and the like.

use std::ops::Range;

use super::{Intent, Purpose, Toolset};
use crate::text::document::Command;
use crate::text::shell::Word;

/// One program call. `sudo python3 -m pip install x` calls `pip` with `install x`.
#[derive(Clone, Debug)]
pub(crate) struct Call {
    /// The program's usual name, without its folder.
    pub tool: String,
    /// The word that names it.
    pub program: Word,
    /// Assignments and wrappers in front of it.
    pub wrappers: Vec<Word>,
    pub arguments: Vec<Word>,
    pub intent: Intent,
}

impl Call {
    /// The arguments that are not options.
    pub fn operands(&self) -> impl Iterator<Item = &Word> {
        self.arguments
            .iter()
            .filter(|word| !word.value.starts_with('-'))
    }

    /// The subcommand, for programs that have them; else empty.
    pub fn verb(&self) -> &str {
        self.operands().next().map_or("", |word| &word.value)
    }

    pub fn is(&self, tool: &str, verb: &str) -> bool {
        self.tool == tool && self.verb() == verb
    }

    pub fn argument(&self, spellings: &[&str]) -> Option<&Word> {
        self.arguments
            .iter()
            .find(|word| spellings.contains(&word.value.as_str()))
    }

    pub fn has(&self, spellings: &[&str]) -> bool {
        self.argument(spellings).is_some()
    }

    /// The word after one of these options.
    pub fn value_of(&self, spellings: &[&str]) -> Option<&Word> {
        let at = self
            .arguments
            .iter()
            .position(|word| spellings.contains(&word.value.as_str()))?;
        self.arguments.get(at + 1)
    }

    /// The values of these options, whether they follow after a space or after `=`.
    pub fn values_of(&self, spellings: &[&str]) -> Vec<String> {
        let value = |(at, word): (usize, &Word)| match word.value.split_once('=') {
            Some((option, value)) => spellings.contains(&option).then(|| value.to_owned()),
            None if spellings.contains(&word.value.as_str()) => {
                Some(self.arguments.get(at + 1)?.value.clone())
            }
            None => None,
        };
        Vec::from_iter(self.arguments.iter().enumerate().filter_map(value))
    }

    pub fn last_argument(&self) -> &str {
        self.arguments.last().map_or("", |word| &word.value)
    }

    pub fn is_wrapped_by(&self, tool: &str) -> bool {
        self.wrappers
            .iter()
            .any(|word| word.value.rsplit('/').next() == Some(tool))
    }

    /// Where the whole call stands in its command.
    pub fn range(&self) -> Range<usize> {
        let first = self.wrappers.first().unwrap_or(&self.program);
        first.range.start..self.arguments.last().unwrap_or(&self.program).range.end
    }

    /// The call in `command` up to its program, such as `python -m pip`.
    pub fn invocation<'a>(&self, command: &'a str) -> &'a str {
        &command[self.range().start..self.program.range.end]
    }
}

/// A command of a project's document, with what it is for in that project.
#[derive(Clone, Debug)]
pub(crate) struct ParsedStep {
    pub command: Command,
    pub calls: Vec<Call>,
    /// One for each call.
    pub purposes: Vec<Purpose>,
    /// The most telling one, or the reason why it is no set-up step.
    pub purpose: Purpose,
    pub toolset: Option<&'static Toolset>,
}

impl ParsedStep {
    pub fn has(&self, purpose: Purpose) -> bool {
        self.purposes.contains(&purpose)
    }

    pub fn uses(&self, toolset: &Toolset) -> bool {
        self.toolset.is_some_and(|own| own == toolset)
    }

    pub fn text(&self) -> &str {
        self.command.text()
    }
}
