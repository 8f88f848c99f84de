//! Reversible edits to a document's bytes.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// At byte `start` of the original, `old` gives way to `new`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Splice {
    /// The offset in the original document.
    pub start: usize,
    /// The text that stood there.
    pub old: String,
    /// The text that stands there afterwards.
    pub new: String,
}

impl Splice {
    /// Puts `new` in place of these bytes of `text`.
    pub(crate) fn of(text: &str, range: Range<usize>, new: &str) -> Self {
        Self {
            start: range.start,
            old: text[range].to_owned(),
            new: new.to_owned(),
        }
    }

    /// Those that turn `old` into `new`, line by line.
    pub(crate) fn between(old: &str, new: &str) -> Vec<Self> {
        let [before, after] = [old, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
        let mut start = 0;
        let mut splices = Vec::new();
        for change in similar::capture_diff_slices(similar::Algorithm::Myers, &before, &after) {
            let end = start + before[change.old_range()].concat().len();
            if change.tag() != similar::DiffTag::Equal {
                splices.push(Self::of(
                    old,
                    start..end,
                    &after[change.new_range()].concat(),
                ));
            }
            start = end;
        }
        splices
    }

    /// `some` as they apply to the text that `applied` gave. `None` if they overlap those, unless they are among them.
    pub(crate) fn after(some: &[Self], applied: &[Self]) -> Option<Vec<Self>> {
        let moved = |own: &Self| {
            let mut start = own.start;
            for other in applied.iter().filter(|other| *other != own) {
                if other.start < own.end() && own.start < other.end() {
                    return None;
                } else if other.end() <= own.start {
                    start = start + other.new.len() - other.old.len();
                }
            }
            Some(Self {
                start,
                ..own.clone()
            })
        };
        some.iter().map(moved).collect()
    }

    /// Those that take `some` of `applied` back.
    pub(crate) fn undoing(some: &[Self], applied: &[Self]) -> Option<Vec<Self>> {
        let inverse = |Self { start, old, new }| Self {
            start,
            old: new,
            new: old,
        };
        Some(
            Self::after(some, applied)?
                .into_iter()
                .map(inverse)
                .collect(),
        )
    }

    pub(crate) fn end(&self) -> usize {
        self.start.saturating_add(self.old.len())
    }

    fn in_order(splices: &[Self]) -> Vec<&Self> {
        let mut sorted: Vec<&Self> = splices.iter().collect();
        sorted.sort_by_key(|splice| (splice.start, splice.old.len()));
        sorted
    }

    /// Applies all at once. `None` if they overlap or do not fit `text`.
    pub fn apply(splices: &[Self], text: &str) -> Option<String> {
        let mut edited = String::with_capacity(text.len());
        let mut at = 0;
        for splice in Self::in_order(splices) {
            edited.push_str(text.get(at..splice.start)?);
            text.get(splice.start..splice.end())
                .filter(|found| *found == splice.old)?;
            edited.push_str(&splice.new);
            at = splice.end();
        }
        edited.push_str(&text[at..]);
        Some(edited)
    }

    /// Gives back the text that [`Splice::apply`] was given.
    pub fn undo(splices: &[Self], edited: &str) -> Option<String> {
        let (mut added, mut removed) = (0, 0);
        let mut inverses = Vec::new();
        for splice in Self::in_order(splices) {
            let start = splice.start.checked_add(added)?.checked_sub(removed)?;
            inverses.push(Self {
                start,
                old: splice.new.clone(),
                new: splice.old.clone(),
            });
            added += splice.new.len();
            removed += splice.old.len();
        }
        Self::apply(&inverses, edited)
    }

    /// Where `region` is after the edits. Text put in at either edge is part of it.
    pub(crate) fn carry(splices: &[Self], region: &Range<usize>) -> Range<usize> {
        let shift = |offset: usize, before: &dyn Fn(&Self) -> bool| {
            let earlier = splices.iter().filter(|splice| before(splice));
            let (added, removed) = earlier.fold((0, 0), |(added, removed), splice| {
                (added + splice.new.len(), removed + splice.old.len())
            });
            (offset + added).saturating_sub(removed)
        };
        shift(region.start, &|splice| splice.start < region.start)..shift(region.end, &|splice| {
            splice.end() <= region.end
        })
    }
}
