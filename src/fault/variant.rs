//! A document with some faults in it, and the steps that it then has.

use std::collections::BTreeSet;

use super::{Edit, Fault, Place, Procedure};
use crate::text::document::{Command, Document, Splice};

/// A command of a document, by its lines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Passage {
    pub line: usize,
    pub last_line: usize,
    pub text: String,
}

impl Passage {
    fn of(command: &Command) -> Self {
        Self {
            line: command.line(),
            last_line: command.last_line(),
            text: command.text().to_owned(),
        }
    }

    pub fn covers(&self, line: usize) -> bool {
        (self.line..=self.last_line).contains(&line)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Step {
    pub place: Place,
    pub passage: Passage,
    /// The names that a fault made this step ask for.
    pub invented: BTreeSet<String>,
}

impl Step {
    pub fn text(&self) -> &str {
        &self.passage.text
    }

    /// A step that is run in place of this one.
    pub fn with_text(&self, text: String) -> Self {
        Self {
            place: self.place,
            passage: Passage {
                text,
                ..self.passage
            },
            invented: BTreeSet::new(),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Variant {
    pub text: String,
    pub steps: Vec<Step>,
    pub already_broken: Vec<Passage>,
}

impl Variant {
    pub fn original(procedure: &Procedure) -> Self {
        let step = |(index, command)| Step {
            place: Place::Step(index),
            passage: Passage::of(command),
            invented: BTreeSet::new(),
        };
        Self {
            text: procedure.document().text().to_owned(),
            steps: procedure.steps().iter().enumerate().map(step).collect(),
            already_broken: procedure.already_broken().iter().map(Passage::of).collect(),
        }
    }

    /// Applies the faults' splices and parses the result. `None` unless the document then says
    /// exactly what their edits mean, and undoing them restores it.
    pub fn with(procedure: &Procedure, faults: &[&Fault]) -> Option<Self> {
        let original = procedure.document();
        let splices: Vec<Splice> = faults
            .iter()
            .flat_map(|fault| fault.splices.iter().cloned())
            .collect();
        let text = Splice::apply(&splices, original.text())?;
        Splice::undo(&splices, &text).filter(|restored| restored == original.text())?;
        let document = Document::parse(text, original.format()).ok()?;
        let carried = |commands: &[Command]| {
            let regions: Vec<_> = procedure
                .regions(commands)
                .iter()
                .map(|region| Splice::carry(&splices, region))
                .collect();
            document.commands_in(&regions)
        };
        let edits: Vec<&Edit> = faults.iter().flat_map(|fault| &fault.edits).collect();
        let planned = Edit::plan(&edits, procedure.steps().iter().map(Command::text));
        let parsed = carried(procedure.steps());
        if !planned
            .iter()
            .map(|(_, text)| *text)
            .eq(parsed.iter().map(Command::text))
        {
            return None;
        }
        let steps = planned.iter().zip(&parsed).map(|((place, _), command)| {
            let editing = faults
                .iter()
                .filter(|fault| fault.edits.iter().any(|edit| edit.place() == *place));
            Step {
                place: *place,
                passage: Passage::of(command),
                invented: editing
                    .flat_map(|fault| fault.invented.iter().cloned())
                    .collect(),
            }
        });
        Some(Self {
            steps: steps.collect(),
            already_broken: carried(procedure.already_broken())
                .iter()
                .map(Passage::of)
                .collect(),
            text: document.text().to_owned(),
        })
    }

    /// The steps with `fix` standing at `place`, and without the one at `drop`.
    pub fn fixed(&self, place: Place, fix: &str, drop: Option<Place>) -> Vec<Step> {
        let replacement = crate::text::document::commands_of_script(fix);
        let mut steps = Vec::new();
        for step in &self.steps {
            if step.place == place {
                steps.extend(replacement.iter().map(|text| step.with_text(text.clone())));
            } else if Some(step.place) != drop {
                steps.push(step.clone());
            }
        }
        steps
    }

    /// The steps as a reader runs them who carries on past a failure, from the one at `index`.
    pub fn carrying_on(&self, index: usize) -> Vec<Step> {
        let mut steps = self.steps.clone();
        for step in steps.iter_mut().skip(index) {
            step.passage.text = format!("{{ {}\n}} || true", step.text());
        }
        steps
    }
}
