//! Changes to a list of steps, and names for steps that stay the same through them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One change to the recipe's steps, which count from 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "edit", rename_all = "kebab-case")]
pub(crate) enum Edit {
    Replace {
        step: usize,
        text: String,
    },
    Delete {
        step: usize,
    },
    InsertBefore {
        step: usize,
        text: String,
    },
    /// A sentence or an item is gone. The list or paragraph at these bytes stays as a step that does nothing.
    Omit {
        step: usize,
        around: [usize; 2],
    },
}

/// A step of a faulty document.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Place {
    /// Where this step of the recipe stood, whatever it says now.
    Step(usize),
    /// Put in before this step of the recipe.
    Before(usize),
}

impl Place {
    pub fn step(self) -> usize {
        let (Self::Step(step) | Self::Before(step)) = self;
        step
    }
}

impl Edit {
    pub fn place(&self) -> Place {
        match self {
            Self::Replace { step, .. } | Self::Delete { step } | Self::Omit { step, .. } => {
                Place::Step(*step)
            }
            Self::InsertBefore { step, .. } => Place::Before(*step),
        }
    }

    pub fn step(&self) -> usize {
        self.place().step()
    }

    pub fn new_text(&self) -> Option<&str> {
        match self {
            Self::Replace { text, .. } | Self::InsertBefore { text, .. } => Some(text),
            Self::Delete { .. } | Self::Omit { .. } => None,
        }
    }

    /// The steps that a document should have after `edits`.
    pub fn plan<'a>(
        edits: &[&'a Self],
        steps: impl Iterator<Item = &'a str>,
    ) -> Vec<(Place, &'a str)> {
        let mut planned = Vec::new();
        for (index, original) in steps.enumerate() {
            let mut kept = Some(original);
            for edit in edits.iter().filter(|edit| edit.step() == index) {
                match edit {
                    Self::InsertBefore { text, .. } => {
                        planned.push((Place::Before(index), text.as_str()))
                    }
                    Self::Omit { .. } => {}
                    _ => kept = edit.new_text(),
                }
            }
            planned.extend(kept.map(|text| (Place::Step(index), text)));
        }
        planned
    }
}
