//! What can be observed about how hard a fault is to find.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Edit, Fault, Variant};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Difficulty {
    /// Steps from the first edit to the failure. The check counts as one after the last step.
    pub distance: usize,
    /// Whether the failure's log shows a word that the fault put in.
    pub quoted: bool,
    /// Every step exits 0, and only the check fails. Early records do not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub silent: Option<bool>,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || "\"'`[]".contains(c))
        .filter(|word| word.chars().count() > 1)
}

impl Difficulty {
    /// `alone` has only `fault`, and failed with `log` at the step with this index, or else at the check.
    pub fn observe(
        fault: &Fault,
        original: &Variant,
        alone: &Variant,
        failed: Option<usize>,
        log: &str,
    ) -> Self {
        let first_edit = fault.edits.iter().map(Edit::step).min().unwrap_or(0);
        let edited = || {
            original.steps.iter().filter(|step| {
                fault
                    .edits
                    .iter()
                    .any(|edit| edit.step() == step.place.step())
            })
        };
        let mut new_words = fault
            .edits
            .iter()
            .filter_map(Edit::new_text)
            .flat_map(words)
            .filter(|word| !edited().any(|step| words(step.text()).any(|old| old == *word)));
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let is_shown = |word: &str| {
            log.match_indices(word).any(|(at, _)| {
                !log[..at].ends_with(is_word) && !log[at + word.len()..].starts_with(is_word)
            })
        };
        Self {
            distance: failed
                .unwrap_or(alone.steps.len())
                .saturating_sub(first_edit),
            quoted: new_words.any(is_shown),
            silent: Some(failed.is_none()),
        }
    }
}
