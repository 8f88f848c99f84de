//! What an episode is given to run.

use std::collections::BTreeSet;

use crate::fault::Step;
use crate::project::recipe::Recipe;

/// A command with its placeholders filled in, and the names to answer "not found" from there on.
#[derive(Clone, Debug, serde::Serialize)]
pub(crate) struct Instruction {
    pub command: String,
    pub invented: BTreeSet<String>,
    /// The only packages to be had from there on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vouched: Option<BTreeSet<String>>,
    /// The probe of the service that it starts. The command holds it too.
    #[serde(skip)]
    pub ready: Option<String>,
}

impl From<String> for Instruction {
    fn from(command: String) -> Self {
        Self {
            command,
            invented: BTreeSet::new(),
            vouched: None,
            ready: None,
        }
    }
}

impl Instruction {
    pub fn all(recipe: &Recipe, steps: &[Step]) -> Vec<Self> {
        let filled = |(step, command): (&Step, String)| Self {
            invented: step.invented.clone(),
            ready: step.ready.as_ref().map(|ready| recipe.fill(ready)),
            ..command.into()
        };
        Vec::from_iter(steps.iter().zip(recipe.commands(steps)).map(filled))
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Work<'a> {
    Steps(&'a [Instruction]),
    /// An agent's script, which may well end with `exit`, and a tar file of what it brings along.
    Script(&'a str, &'a [u8]),
    /// The same for a Dockerfile's instructions, which root runs whoever the recipe's user is.
    Build(&'a str, &'a [u8]),
}
