//! Mutators that a user of the library supplies.

use super::{FaultWriter, Flaw, suggestion};
use crate::ecosystem::{self, Proposal};
use crate::fault::{Edit, ErrorType, Fault, Place, Step};
use crate::storage::store;
use crate::text::document::Command;
use crate::text::shell;
use crate::{Error, Result};

/// A change that a custom mutator proposes for one step; see [`Generator::mutator`](crate::Generator::mutator).
#[derive(Clone, Debug)]
pub struct Mutation {
    text: String,
    description: String,
}

impl Mutation {
    /// Puts the one command `text` in the step's place. The step is then the fault's fix, and
    /// `description` is its label, which should name the specific cause.
    pub fn replace(text: impl Into<String>, description: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            description: description.into(),
        }
    }
}

/// The command that asks for the answer at `index`, with the answers up to that one as its input.
fn answered(steps: &[Step], index: usize) -> Option<String> {
    let asking = steps[..index]
        .iter()
        .rposition(|step| step.answer.is_none())?;
    let answers = steps[asking + 1..]
        .iter()
        .map_while(|step| step.answer.as_ref());
    let typed = Vec::from_iter(
        answers
            .chain(&steps[asking].input)
            .map(|text| shell::quote(text)),
    );
    Some(format!(
        "printf '%s\\n' {} | {}",
        typed.join(" "),
        steps[asking].text()
    ))
}

type Propose = dyn Fn(&Command) -> Option<Mutation> + Send + Sync;

pub(crate) struct CustomMutator {
    pub name: String,
    pub error_type: ErrorType,
    pub propose: Box<Propose>,
}

impl CustomMutator {
    /// Scores are grouped by a mutator's name, so each needs its own.
    pub fn check_names(all: &[Self]) -> Result<()> {
        let mut taken = Vec::from_iter(ecosystem::mutators().iter().map(|mutator| mutator.name));
        taken.push(suggestion::AUTHOR);
        for Self { name, .. } in all {
            if !store::is_plain_name(name) || taken.contains(&name.as_str()) {
                return Err(Error::Input(format!(
                    "`{name}` cannot name a mutator; choose one that no other has, of letters, digits and . _ + -"
                )));
            }
            taken.push(name);
        }
        Ok(())
    }

    /// What comes of each proposal, with its step's line.
    pub fn faults(&self, writer: &FaultWriter<'_>) -> Vec<(usize, Result<Fault, Flaw>)> {
        let original = writer.procedure.original_steps();
        let write = |(step, command): (usize, &Command)| {
            let Mutation { text, description } = (self.propose)(command)?;
            let proposal = Proposal::new(
                vec![Edit::Replace { step, text }],
                Place::Step(step),
                match &original[step].answer {
                    Some(_) => answered(&original, step)?,
                    None => original[step].text().to_owned(),
                },
                description,
            );
            Some((
                command.line(),
                writer.write(&self.name, self.error_type, proposal),
            ))
        };
        writer
            .procedure
            .steps()
            .iter()
            .enumerate()
            .filter_map(write)
            .collect()
    }
}
