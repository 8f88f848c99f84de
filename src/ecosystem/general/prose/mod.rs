//! Ways to break a sentence or a snippet, one to a file.

mod dropped_item;
mod omitted_prerequisite;
mod settings;
mod swapped_items;
mod wrong_key;
mod wrong_package;
mod wrong_separator;
mod wrong_unit;
mod wrong_value;
mod wrong_version;

use std::ops::Range;

use rand_chacha::ChaCha8Rng;

use crate::ecosystem::interface::renaming::uses_of;
use crate::fault::{ErrorType, Lead, Procedure, Rewording, Slot};
use crate::text::document::Splice;

pub(crate) use settings::{Setting, settings};

pub(crate) struct ProseMutator {
    pub name: &'static str,
    pub error_type: ErrorType,
    /// The kinds of publicly reported mistake that it imitates.
    pub field_kinds: &'static [&'static str],
    /// Called for each sentence, snippet and answer.
    pub propose: fn(&Worded<'_>, &mut ChaCha8Rng) -> Vec<Rewording>,
}

pub(crate) const PROSE_MUTATORS: &[ProseMutator] = &[
    dropped_item::MUTATOR,
    omitted_prerequisite::MUTATOR,
    swapped_items::MUTATOR,
    wrong_key::MUTATOR,
    wrong_package::MUTATOR,
    wrong_separator::MUTATOR,
    wrong_unit::MUTATOR,
    wrong_value::MUTATOR,
    wrong_version::MUTATOR,
];

pub(crate) fn is_snippet(procedure: &Procedure, step: usize) -> bool {
    procedure.is_worded(step) && procedure.slots(step).is_empty()
}

/// A step that is no command as it stands.
pub(crate) struct Worded<'a> {
    pub procedure: &'a Procedure,
    pub step: usize,
}

impl<'a> Worded<'a> {
    fn text(&self) -> &'a str {
        self.procedure.steps()[self.step].text()
    }

    fn slots(&self) -> Vec<Slot> {
        self.procedure.slots(self.step)
    }

    /// The names of the software that it asks for.
    fn prerequisites(&self) -> Vec<Slot> {
        let template = self.procedure.quotes()[self.step].run.as_deref();
        let mut slots = self.slots();
        slots.retain(|slot| {
            let is_version =
                self.text()[slot.range.clone()].starts_with(|c: char| c.is_ascii_digit());
            !is_version && template.is_some_and(|template| template.contains(" install "))
        });
        slots
    }

    /// Those of a snippet.
    pub fn settings(&self) -> Vec<Setting> {
        let text = Some(self.text()).filter(|_| is_snippet(self.procedure, self.step));
        settings(text.unwrap_or(""))
    }

    /// Where a part of its text is in the documents.
    fn source_of(&self, part: Range<usize>) -> Range<usize> {
        let passage = &self.procedure.steps()[self.step];
        self.procedure.document().source_of(passage, part)
    }

    pub fn splice(&self, part: Range<usize>, text: &str) -> Splice {
        Splice::of(self.procedure.document().text(), self.source_of(part), text)
    }

    /// Puts `text` in place of a part. Any other step that has the old words merely disagrees with it.
    fn change(&self, part: Range<usize>, text: &str, description: String) -> Rewording {
        let (old, steps) = (&self.text()[part.clone()], self.procedure.steps());
        let disagrees = |other: &usize| {
            *other != self.step && old.len() > 3 && !uses_of(old, steps[*other].text()).is_empty()
        };
        Rewording {
            also_at: (0..steps.len()).filter(disagrees).collect(),
            ..Rewording::new(vec![self.splice(part, text)], description)
        }
    }

    /// As [`Worded::change`], in the value of `setting`. Whatever reads its key shows what is right.
    fn change_value(
        &self,
        setting: &Setting,
        part: Range<usize>,
        text: &str,
        problem: &str,
    ) -> Rewording {
        let [key, value] = [&setting.key, &setting.value].map(|range| &self.text()[range.clone()]);
        Rewording {
            lead: Some(Lead::new("", key)),
            ..self.change(
                part,
                text,
                format!("`{key}` {problem}; it should be `{value}`."),
            )
        }
    }
}

/// What the file of every mutator of prose uses.
mod prelude {
    pub(super) use rand_chacha::ChaCha8Rng;

    pub(super) use super::{ProseMutator, Worded};
    #[cfg(test)]
    pub(super) use super::{reworded, reworded_snippet};
    pub(super) use crate::fault::{ErrorType, Rewording};
}

/// `readme` after each proposal for its one step, which begins on `line`.
#[cfg(test)]
fn reworded(
    mutator: &ProseMutator,
    readme: &str,
    line: usize,
    text: &str,
    run: &str,
) -> Vec<String> {
    let quote = crate::fault::Quote {
        line,
        text: text.to_owned(),
        run: Some(run.to_owned()),
        ..Default::default()
    };
    let procedure = &Procedure::new("README.md", readme.to_owned(), &[quote], &[]).unwrap();
    let proposals = (mutator.propose)(
        &Worded { procedure, step: 0 },
        &mut crate::fault::seeded(0, "", ""),
    );
    Vec::from_iter(
        proposals
            .iter()
            .map(|proposal| Splice::apply(&proposal.splices, readme).unwrap()),
    )
}

#[cfg(test)]
fn reworded_snippet(mutator: &ProseMutator, snippet: &str) -> Vec<String> {
    let readme = format!("```ini\n{snippet}\n```\n");
    let all = reworded(mutator, &readme, 2, snippet, "echo {{}} >a");
    Vec::from_iter(
        all.iter()
            .map(|text| text["```ini\n".len()..text.len() - "\n```\n".len()].to_owned()),
    )
}
