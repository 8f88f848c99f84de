//! What a mutator suggests, before it is written into the document or proven.

use std::ops::Range;

use super::Site;
use crate::fault::{Edit, Place};
use crate::text::shell::Word;

/// The fix of a step that should not be there.
pub(crate) const REMOVAL: &str = "# remove this command";

#[derive(Clone, Debug)]
pub(crate) struct Proposal {
    pub edits: Vec<Edit>,
    /// What the edited step reads in the document, where one step falls apart into two.
    pub spelling: Option<String>,
    /// The first is where the fix goes.
    pub places: Vec<Place>,
    pub description: String,
    pub fix: String,
    pub drop: Option<Place>,
}

impl Proposal {
    pub fn new(
        edits: Vec<Edit>,
        place: Place,
        fix: String,
        description: impl Into<String>,
    ) -> Self {
        Self {
            edits,
            spelling: None,
            places: vec![place],
            description: description.into(),
            fix,
            drop: None,
        }
    }

    /// Also counts `other` as locating the fault, where two commands merely disagree.
    pub fn also_at(mut self, other: Option<&Site<'_>>) -> Self {
        self.places.extend(other.map(|site| Place::Step(site.step)));
        self
    }

    /// The fix also removes the step at `place`, which locates the fault too.
    fn dropping(mut self, place: Place) -> Self {
        self.places.push(place);
        self.drop = Some(place);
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
        let edits = vec![Edit::Replace {
            step: self.step,
            text: changed,
        }];
        Proposal::new(
            edits,
            Place::Step(self.step),
            self.text.to_owned(),
            description,
        )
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
        let (edits, fix) = (
            vec![Edit::Delete { step: self.step }],
            format!("{}\n{}", self.text, needed_by.text),
        );
        (self.is_alone && needed_by.step > self.step)
            .then(|| Proposal::new(edits, Place::Step(needed_by.step), fix, description))
    }

    /// Moves the step down, past `needed_by` and to just before `following`. The fix puts it back
    /// before `next`, since the steps between may need it too without showing that.
    pub fn postpone(
        &self,
        next: &Self,
        needed_by: &Self,
        following: &Self,
        description: impl Into<String>,
    ) -> Option<Proposal> {
        let mut proposal = self.leave_out(next, description)?.also_at(Some(needed_by));
        proposal.edits.push(Edit::InsertBefore {
            step: following.step,
            text: self.text.to_owned(),
        });
        Some(proposal.dropping(Place::Before(following.step)))
    }

    /// Moves the step up to just before `needed`. The fix puts it back after `previous`.
    pub fn advance(
        &self,
        needed: &Self,
        previous: &Self,
        description: impl Into<String>,
    ) -> Option<Proposal> {
        let edits = vec![
            Edit::InsertBefore {
                step: needed.step,
                text: self.text.to_owned(),
            },
            Edit::Delete { step: self.step },
        ];
        let fix = format!("{}\n{}", previous.text, self.text);
        let proposal = Proposal::new(edits, Place::Step(previous.step), fix, description);
        self.is_alone.then(|| {
            proposal
                .also_at(Some(needed))
                .dropping(Place::Before(needed.step))
        })
    }

    /// Exchanges the step with `next`, which follows it directly and needs it.
    pub fn swap(&self, next: &Self, description: impl Into<String>) -> Option<Proposal> {
        let edits = vec![
            Edit::Replace {
                step: self.step,
                text: next.text.to_owned(),
            },
            Edit::Replace {
                step: next.step,
                text: self.text.to_owned(),
            },
        ];
        let fix = format!("{}\n{}", self.text, next.text);
        (next.step == self.step + 1).then(|| {
            Proposal::new(edits, Place::Step(self.step), fix, description)
                .dropping(Place::Step(next.step))
        })
    }

    /// Puts a new step before this one; `fix` is what it should have said.
    pub fn precede(&self, text: String, fix: String, description: impl Into<String>) -> Proposal {
        Proposal::new(
            vec![Edit::InsertBefore {
                step: self.step,
                text,
            }],
            Place::Before(self.step),
            fix,
            description,
        )
    }

    /// Puts a step before this one that should not be there at all.
    pub fn insert(&self, text: String, description: impl Into<String>) -> Proposal {
        self.precede(text, REMOVAL.to_owned(), description)
    }

    /// Removes the backslash at this offset, so that its line ends the command.
    pub fn break_at(&self, backslash: usize, description: impl Into<String>) -> Proposal {
        let (head, tail) = (
            self.text[..backslash].trim_end(),
            &self.text[backslash + 1..],
        );
        let mut proposal = self.precede(head.to_owned(), self.text.to_owned(), description);
        proposal.edits.push(Edit::Replace {
            step: self.step,
            text: tail.trim_start().to_owned(),
        });
        proposal.spelling = Some(format!("{head}{tail}"));
        proposal.dropping(Place::Step(self.step))
    }
}
