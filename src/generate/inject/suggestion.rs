//! An error as a model proposes it.

use serde::Deserialize;

use super::{FaultWriter, Flaw};
use crate::ecosystem::{Proposal, Site};
use crate::fault::{Edit, ErrorType, Fault, Place};
use crate::text::document::commands_of_script;

/// What the `mutator` field of a model's fault says.
pub(super) const AUTHOR: &str = "llm";
/// Each is run in Docker.
const MOST_ALTERNATIVES: usize = 3;

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    Replace,
    Delete,
    InsertBefore,
    SwapWithNext,
}

/// As `prompts/inject.md` asks for it. Steps count from 1.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Suggestion {
    #[serde(rename = "type")]
    error_type: String,
    action: Action,
    step: usize,
    text: Option<String>,
    needed_by: Option<usize>,
    description: String,
    fix: Option<String>,
    alternative_fixes: Option<Vec<String>>,
}

pub(super) fn error_type_of(code: &str) -> Result<ErrorType, Flaw> {
    code.parse()
        .map_err(|_| Flaw::Misshapen("the type must be E1, E2, E4, E6, E7 or E8"))
}

impl Suggestion {
    /// What it says, for the record of one that is refused.
    pub fn summary(&self) -> String {
        format!(
            "step {}: {}",
            self.step,
            self.text.as_ref().unwrap_or(&self.description)
        )
    }

    fn proposal(&self, writer: &FaultWriter<'_>) -> Result<Proposal, Flaw> {
        let site = |number: usize| -> Option<&Site<'_>> {
            writer
                .setup
                .sites
                .iter()
                .find(|site| Some(site.step) == number.checked_sub(1))
        };
        let text = || {
            self.text
                .clone()
                .filter(|text| !text.trim().is_empty())
                .ok_or(Flaw::Misshapen("this action needs `text`"))
        };
        let description = self.description.trim();
        if description.is_empty() {
            return Err(Flaw::Misshapen("the description is empty"));
        }
        if let Some(step) = self
            .step
            .checked_sub(1)
            .filter(|step| writer.procedure.is_worded(*step))
        {
            let edits = vec![Edit::Replace {
                step,
                text: text()?,
            }];
            let proposal = Proposal::new(
                edits,
                Place::Step(step),
                writer.commands_for(step),
                description,
            );
            return matches!(self.action, Action::Replace)
                .then_some(proposal)
                .ok_or(Flaw::MovesTooFar);
        }
        let here = site(self.step).ok_or(Flaw::Misshapen("there is no step with that number"))?;
        match self.action {
            Action::Replace => Ok(here.splice(0..here.text.len(), &text()?, description)),
            Action::InsertBefore => Ok(here.insert(text()?, description)),
            Action::Delete => self
                .needed_by
                .and_then(site)
                .and_then(|later| here.leave_out(later, description))
                .ok_or(Flaw::Misshapen(
                    "a deleted step has to be a single command, and `needed_by` a later step",
                )),
            Action::SwapWithNext => site(self.step + 1)
                .and_then(|next| here.swap(next, description))
                .ok_or(Flaw::Misshapen("that step is the last")),
        }
    }

    /// The fault that `model` meant, held to the same rules as a mutator's.
    pub fn write(&self, writer: &FaultWriter<'_>, model: &str) -> Result<Fault, Flaw> {
        let mut fault = writer.write(
            AUTHOR,
            error_type_of(&self.error_type)?,
            self.proposal(writer)?,
        )?;
        fault.model = Some(model.to_owned());
        // The label's own fix undoes the edit. The model's are kept beside it, if they work.
        let mut seen = vec![commands_of_script(&fault.fix)];
        for fix in self
            .fix
            .iter()
            .chain(self.alternative_fixes.iter().flatten())
        {
            let commands = commands_of_script(fix);
            if !commands.is_empty()
                && !seen.contains(&commands)
                && fault.alternatives.len() < MOST_ALTERNATIVES
            {
                fault.alternatives.push(commands.join("\n"));
                seen.push(commands);
            }
        }
        Ok(fault)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::generate::inject::fault_writer::with_writer;

    fn written(mut fields: Value) -> Result<Fault, Flaw> {
        let readme = "The packages are in `needs.txt`.\n\n```sh\ncd kelp\npip install -r needs.txt\nmake\n```\n";
        for (key, value) in [
            ("type", json!("e4: path")),
            ("action", json!("replace")),
            ("step", json!(1)),
            ("description", json!("Why.")),
        ] {
            fields.as_object_mut().unwrap().entry(key).or_insert(value);
        }
        with_writer(readme, |writer| {
            Suggestion::deserialize(fields).unwrap().write(writer, "m")
        })
    }

    #[test]
    fn a_model_is_held_to_the_rules_for_mutators() {
        for (fields, flaw) in [
            (json!({"text": "cd kelp"}), "changes nothing"),
            (json!({"text": "cd nonexistent"}), "looks planted"),
            (json!({"text": "cd kelps # old name"}), "a comment"),
            (json!({"text": "cd kelps\nmake"}), "one command"),
            (
                json!({"text": "pip install -i https://index.test/ ."}),
                "adds a host",
            ),
            (
                json!({"step": 2, "text": "pip install -r need.txt"}),
                "still says `needs.txt`",
            ),
            (json!({"step": 0, "text": "ls"}), "no step"),
            (json!({"step": 3, "action": "swap_with_next"}), "the last"),
            (json!({"action": "delete", "needed_by": 1}), "a later step"),
            (
                json!({"type": "E3", "text": "cd kelps"}),
                "the type must be",
            ),
        ] {
            let found = written(fields.clone()).unwrap_err().to_string();
            assert!(found.contains(flaw), "{fields}: {found}");
        }
    }

    #[test]
    fn invented_names_and_alternatives_are_derived() {
        let text = "pip install -r needs.txt click clickk";
        let fault = written(json!({"step": 2, "text": text, "fix": "$ pip install -r needs.txt", "alternative_fixes": ["pip install .", ""]})).unwrap();
        assert_eq!(Vec::from_iter(&fault.invented), ["clickk"]);
        assert_eq!(
            (fault.fix.as_str(), &fault.alternatives[..]),
            (
                "pip install -r needs.txt",
                &["pip install .".to_owned()][..]
            )
        );
    }
}
