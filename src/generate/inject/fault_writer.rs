//! Writes a proposal into the document, whoever made it, unless it breaks a rule for faults.

use std::collections::BTreeSet;

use regex::regex;

use super::realism;
use crate::ecosystem::{self, Facts, Proposal, Setup};
use crate::fault::{Edit, ErrorType, Fault, Procedure, Step, Variant};
use crate::project::recipe::{Project, Recipe};
use crate::storage::digest;
use crate::text::document::{Command, Splice};
use crate::text::patterns::captures;

/// Why a proposal is not worth proving. A model is told these words.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Flaw {
    #[error("{0}")]
    Misshapen(&'static str),
    #[error("it moves a step to another document, or moves or deletes a sentence or snippet")]
    MovesTooFar,
    #[error("it changes nothing")]
    NoChange,
    #[error(
        "it would leave a trace: an empty block, or a comment or output beside the wrong command"
    )]
    LeavesTrace,
    #[error("it changes a placeholder")]
    ChangesPlaceholder,
    #[error("it adds a host")]
    AddsHost,
    #[error("it makes up a package name, which this dataset does without")]
    InventsPackage,
    #[error("it looks planted because of {0}")]
    TellTale(String),
    #[error("the text beside the command still says `{0}`, which gives the answer away")]
    GivenAway(String),
    #[error("the edited document does not read as one command in that step's place")]
    Unreadable,
    #[error("that error has been proposed before")]
    Repeated,
}

pub(crate) struct FaultWriter<'a> {
    pub name: &'a str,
    recipe: &'a Recipe,
    pub(super) procedure: &'a Procedure,
    pub(super) setup: Setup<'a>,
    /// All of the document's, steps or not.
    commands: Vec<Command>,
    /// The package names that no fault invents.
    known: BTreeSet<String>,
}

fn hosts(steps: &[&str]) -> BTreeSet<String> {
    BTreeSet::from_iter(captures(regex!(r"(?:://|\w@)([\w.-]+)"), &steps.join("\n")))
}

fn packages(steps: &[&str]) -> BTreeSet<String> {
    steps
        .iter()
        .flat_map(|step| ecosystem::requested_packages(step))
        .collect()
}

impl<'a> FaultWriter<'a> {
    pub fn of(project: &'a Project) -> Self {
        Self::new(
            &project.name,
            &project.recipe,
            &project.procedure,
            &project.checkout.facts,
        )
    }

    pub(crate) fn new(
        name: &'a str,
        recipe: &'a Recipe,
        procedure: &'a Procedure,
        facts: &'a Facts,
    ) -> Self {
        let original = procedure.original_steps();
        let mut known = &packages(&Vec::from_iter(original.iter().map(Step::text)))
            | &facts.metadata.dependencies;
        // What changes a command has nothing to change in a sentence.
        let typed = |(index, step): (usize, &'a Command)| match procedure.is_worded(index) {
            true => "",
            false => step.text(),
        };
        known.insert("pip".to_owned());
        Self {
            name,
            recipe,
            procedure,
            setup: ecosystem::setup(procedure.steps().iter().enumerate().map(typed), facts),
            commands: procedure.document().commands(),
            known,
        }
    }

    /// The splice for an edit, unless it would leave a trace.
    fn splice(&self, edit: &Edit, is_move: bool) -> Option<Splice> {
        let document = self.procedure.document();
        let command = self.procedure.steps().get(edit.step())?;
        match edit {
            Edit::Replace { text, .. } => {
                (!(is_move && command.is_annotated())).then(|| document.replace(command, text))
            }
            Edit::InsertBefore { text, .. } => document.insert_before(command, text),
            Edit::Delete { .. } => {
                let has_company = self.commands.iter().any(|other| {
                    other.block() == command.block() && other.line() != command.line()
                });
                document
                    .delete(command)
                    .filter(|_| has_company && !command.is_annotated())
            }
        }
    }

    /// A prediction's `drop_line` is in the file of its `line`, and a sentence can only be reworded.
    fn stays_in_place(&self, proposal: &Proposal) -> bool {
        let file = |step: usize| self.procedure.steps().get(step).map(Command::file);
        let moved = proposal.drop.iter().zip(proposal.places.first());
        let mut steps = (proposal.edits.iter().map(Edit::step))
            .chain(moved.flat_map(|(from, to)| [from.step(), to.step()]));
        let first = steps.next().and_then(file);
        let rewords =
            |edit: &Edit| matches!(edit, Edit::Replace { .. }) && proposal.edits.len() == 1;
        steps.all(|step| file(step) == first)
            && (proposal.edits.iter())
                .all(|edit| rewords(edit) || !self.procedure.is_worded(edit.step()))
    }

    fn splices(&self, proposal: &Proposal) -> Option<Vec<Splice>> {
        match &proposal.spelling {
            Some(text) => {
                let command = self.procedure.steps().get(proposal.edits.first()?.step())?;
                Some(vec![self.procedure.document().replace(command, text)])
            }
            None => proposal
                .edits
                .iter()
                .map(|edit| self.splice(edit, proposal.drop.is_some()))
                .collect(),
        }
    }

    /// `author` is a mutator's name, or the LLM injector's.
    pub(super) fn write(
        &self,
        author: &str,
        error_type: ErrorType,
        proposal: Proposal,
    ) -> Result<Fault, Flaw> {
        if !self.stays_in_place(&proposal) {
            return Err(Flaw::MovesTooFar);
        }
        let splices = self.splices(&proposal).ok_or(Flaw::LeavesTrace)?;
        let steps = self.procedure.steps();
        let all: Vec<&str> = steps.iter().map(Command::text).collect();
        let new: Vec<&str> = proposal.edits.iter().filter_map(Edit::new_text).collect();
        let replaced = proposal
            .edits
            .iter()
            .filter(|edit| matches!(edit, Edit::Replace { .. }));
        let replaced: String = replaced.map(|edit| all[edit.step()]).collect();
        if splices.iter().any(|splice| splice.old == splice.new) {
            return Err(Flaw::NoChange);
        }
        // A changed placeholder would fail for not being filled in, whatever the fault.
        if self
            .recipe
            .placeholders
            .keys()
            .any(|text| replaced.contains(text) && !new.concat().contains(text))
        {
            return Err(Flaw::ChangesPlaceholder);
        }
        if !hosts(&new).is_subset(&hosts(&all)) {
            return Err(Flaw::AddsHost);
        }
        if let Some(sign) = realism::tell_tale(&all.join("\n"), &new.join("\n")) {
            return Err(Flaw::TellTale(sign));
        }
        let taken_away = proposal
            .edits
            .iter()
            .filter(|edit| !matches!(edit, Edit::InsertBefore { .. }));
        for command in taken_away.map(|edit| &steps[edit.step()]) {
            if let Some(text) =
                realism::giveaway(command.text(), &new, &self.procedure.surroundings(command))
            {
                return Err(Flaw::GivenAway(text));
            }
        }

        let id = Fault::id_of(
            self.name,
            &digest::of_bytes(self.procedure.document().text()),
            &splices,
        );
        let mut fault = Fault {
            places: proposal.places,
            drop: proposal.drop,
            edits: proposal.edits,
            splices,
            ..Fault::labelled(id, error_type, author, proposal.description, proposal.fix)
        };
        let variant = Variant::with(self.procedure, &[&fault]).ok_or(Flaw::Unreadable)?;
        fault.invented =
            &packages(&Vec::from_iter(variant.steps.iter().map(Step::text))) - &self.known;
        fault.needs_gate = !fault.invented.is_empty();
        Ok(fault)
    }
}

/// Calls `test` with a writer for a README whose every command is a step.
#[cfg(test)]
pub(super) fn with_writer<T>(readme: &str, test: impl FnOnce(&FaultWriter<'_>) -> T) -> T {
    let mut recipe = Recipe::new("x".parse().unwrap(), "README.md".to_owned());
    let document = crate::Document::parse(readme, crate::Format::Markdown).unwrap();
    recipe.steps = document
        .commands()
        .iter()
        .map(crate::fault::Quote::of)
        .collect();
    let procedure = recipe.procedure(readme.to_owned()).unwrap();
    let facts = Facts::of(&[("pyproject.toml", "project.dependencies = ['click>=8.1']")]);
    test(&FaultWriter::new("kelp", &recipe, &procedure, &facts))
}
