//! What a mutator suggests, before it is written into the document or proven.

use std::ops::Range;

use super::{Edit, Place, Site};
use crate::shell::Word;

#[derive(Clone, Debug)]
pub(crate) struct Proposal {
    pub(super) edits: Vec<Edit>,
    /// The first is where the fix goes.
    pub(super) places: Vec<Place>,
    pub(super) description: String,
    pub(super) fix: String,
    pub(super) drop: Option<Place>,
}

impl Proposal {
    /// Also counts `step` as locating the fault, where two commands merely disagree.
    pub fn also_at(mut self, step: usize) -> Self {
        self.places.push(Place::Step(step));
        self
    }
}

impl Site<'_> {
    /// Puts `text` in place of a part of the step.
    pub fn splice(
        &self,
        range: Range<usize>,
        text: &str,
        description: impl Into<String>,
    ) -> Proposal {
        let mut changed = self.text.to_owned();
        changed.replace_range(range, text);
        Proposal {
            edits: vec![Edit::Replace {
                step: self.step,
                text: changed,
            }],
            places: vec![Place::Step(self.step)],
            description: description.into(),
            fix: self.text.to_owned(),
            drop: None,
        }
    }

    /// Changes the first `from` in a word, and keeps the word's quotes.
    pub fn change(
        &self,
        word: &Word,
        from: &str,
        to: &str,
        description: impl Into<String>,
    ) -> Option<Proposal> {
        let start = word.range.start + self.text[word.range.clone()].find(from)?;
        Some(self.splice(start..start + from.len(), to, description))
    }

    pub fn add_after(&self, word: &Word, text: &str, description: impl Into<String>) -> Proposal {
        self.splice(
            word.range.end..word.range.end,
            &format!(" {text}"),
            description,
        )
    }

    /// Removes the words from `first` to `last`, with the space that set them apart.
    pub fn remove(&self, first: &Word, last: &Word, description: impl Into<String>) -> Proposal {
        let start = self.text[..first.range.start]
            .trim_end_matches([' ', '\t', '\\', '\n'])
            .len();
        let end = if start == 0 {
            self.text.len() - self.text[last.range.end..].trim_start().len()
        } else {
            last.range.end
        };
        self.splice(start..end, "", description)
    }

    /// Leaves the step out. It is missed at `needed_by`, a later step.
    pub fn leave_out(&self, needed_by: &Self, description: impl Into<String>) -> Option<Proposal> {
        (self.is_alone && needed_by.step > self.step).then(|| Proposal {
            edits: vec![Edit::Delete { step: self.step }],
            places: vec![Place::Step(needed_by.step)],
            description: description.into(),
            fix: format!("{}\n{}", self.text, needed_by.text),
            drop: None,
        })
    }

    /// Exchanges the step with `next`, which follows it directly and needs it.
    pub fn swap(&self, next: &Self, description: impl Into<String>) -> Option<Proposal> {
        (next.step == self.step + 1).then(|| Proposal {
            edits: vec![
                Edit::Replace {
                    step: self.step,
                    text: next.text.to_owned(),
                },
                Edit::Replace {
                    step: next.step,
                    text: self.text.to_owned(),
                },
            ],
            places: vec![Place::Step(self.step), Place::Step(next.step)],
            description: description.into(),
            fix: format!("{}\n{}", self.text, next.text),
            drop: Some(Place::Step(next.step)),
        })
    }

    /// Puts a new step before this one; `fix` is what it should have said.
    pub fn precede(&self, text: String, fix: String, description: impl Into<String>) -> Proposal {
        Proposal {
            edits: vec![Edit::InsertBefore {
                step: self.step,
                text,
            }],
            places: vec![Place::Before(self.step)],
            description: description.into(),
            fix,
            drop: None,
        }
    }
}
