//! A document with some faults in it, and the steps that it then has.

use std::ops::Range;

use similar::TextDiff;

use super::{Edit, Fault, Passage, Place, Procedure, Step};
use crate::text::document::{Command, Document, Splice};

#[derive(Clone, Debug)]
pub(crate) struct Variant {
    pub text: String,
    pub steps: Vec<Step>,
    pub already_broken: Vec<Passage>,
}

/// What `document` has where the procedure had its steps, in their order.
fn steps_in(
    document: &Document,
    procedure: &Procedure,
    splices: &[Splice],
) -> Option<Vec<Command>> {
    let region = |index: usize| Splice::carry(splices, &procedure.region(index));
    let (worded, typed): (Vec<usize>, Vec<usize>) =
        (0..procedure.steps().len()).partition(|index| procedure.is_worded(*index));
    let regions: Vec<Range<usize>> = typed.iter().copied().map(region).collect();
    let mut found = Vec::new();
    for command in document.commands_in(&regions) {
        // What was put in between two steps belongs to the later.
        let at = regions
            .iter()
            .rposition(|region| region.contains(&command.span().start))?;
        found.push((typed[at], command));
    }
    for index in worded {
        found.push((index, document.passage(region(index))?));
    }
    found.sort_by_key(|(index, _)| *index);
    Some(found.into_iter().map(|(_, command)| command).collect())
}

impl Variant {
    pub fn original(procedure: &Procedure) -> Self {
        Self {
            text: procedure.document().text().to_owned(),
            steps: procedure.original_steps(),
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
        let edits: Vec<&Edit> = faults.iter().flat_map(|fault| &fault.edits).collect();
        let planned = Edit::plan(&edits, procedure.steps().iter().map(Command::text));
        let parsed = steps_in(&document, procedure, &splices)?;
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
                invented: editing
                    .flat_map(|fault| fault.invented.iter().cloned())
                    .collect(),
                ..procedure.step(*place, command)
            }
        });
        let carried = |command: &Command| Splice::carry(&splices, &original.region(command));
        let broken = Vec::from_iter(procedure.already_broken().iter().map(carried));
        Some(Self {
            steps: steps.collect(),
            already_broken: Vec::from_iter(document.commands_in(&broken).iter().map(Passage::of)),
            text: document.text().to_owned(),
        })
    }

    /// The steps with `fix` standing at `place`, and without the one at `drop`.
    pub fn fixed(&self, place: Place, fix: &str, drop: Option<Place>) -> Vec<Step> {
        let replacement = crate::text::document::commands_of_script(fix);
        let mut steps: Vec<Step> = Vec::new();
        for step in &self.steps {
            if step.place != place {
                steps.extend((Some(step.place) != drop).then(|| step.clone()));
                continue;
            }
            if step.answer.is_some() {
                // Commands that reach the state take the place of the one that asked.
                steps.truncate(
                    steps
                        .iter()
                        .rposition(|asking| asking.answer.is_none())
                        .unwrap_or(0),
                );
            }
            let first = steps.len();
            steps.extend(replacement.iter().map(|text| step.with_text(text.clone())));
            // The one most like the step has its prompts and its service.
            let likeness = |fix: &&mut Step| {
                (TextDiff::from_words(step.text(), fix.text()).ratio() * 1000.0) as u32
            };
            let is_special = step.ready.is_some() || !step.input.is_empty();
            if let Some(last) = steps[first..]
                .iter_mut()
                .filter(|_| is_special)
                .max_by_key(likeness)
            {
                (last.input, last.ready) = (step.input.clone(), step.ready.clone());
            }
        }
        steps
    }

    /// The steps as a reader runs them who carries on past a failure, from the one at `index`.
    pub fn carrying_on(&self, index: usize) -> Vec<Step> {
        let mut steps = self.steps.clone();
        for step in steps.iter_mut().skip(index) {
            step.run = Some(format!("{{ {}\n}} || true", step.text()));
            // A service that does not come up holds nobody back either.
            step.ready = step
                .ready
                .take()
                .map(|ready| format!("{ready} || ((SECONDS > 10))"));
        }
        steps
    }
}
