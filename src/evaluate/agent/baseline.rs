//! The agents that mark the top and the bottom of the scale.

use clap::ValueEnum;
use serde::Serialize;

use crate::benchmark::{Instance, LocatedFault};
use crate::evaluate::answer::{Claim, Lines, Prediction};
use crate::project::recipe::Project;
use crate::text::shell;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ValueEnum, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Baseline {
    /// Answers with the labels, and runs the original steps
    Oracle,
    /// Reports nothing, and runs the faulty steps as written
    Unchanged,
    /// Blames every step
    FlagAll,
    /// Ignores the document, and runs the ecosystem's usual install
    ReadmeBlind,
}

fn gold(located: &LocatedFault) -> Claim {
    Claim {
        code: Some(located.fault.error_type.to_string()),
        file: located.file.clone(),
        line: located.line.map(Lines::One),
        command: None,
        description: Some(located.fault.description.clone()),
        fix: Some(located.fault.fix.clone()),
        drop_line: located.drop_line,
    }
}

impl Baseline {
    /// `flag_all` is [`crate::evaluate::score::flag_all`] of the run's instances.
    pub fn predict(
        self,
        instance: &Instance,
        project: &Project,
        flag_all: impl Fn(&Instance) -> Vec<Claim>,
    ) -> Prediction {
        let recipe = &project.recipe;
        let (errors, steps): (_, Option<Vec<String>>) = match self {
            Self::Oracle => (
                instance.faults.iter().map(gold).collect(),
                Some(recipe.commands(&project.procedure.original_steps())),
            ),
            Self::Unchanged => (Vec::new(), Some(recipe.commands(&instance.steps))),
            Self::FlagAll => (flag_all(instance), None),
            Self::ReadmeBlind => (Vec::new(), Some(project.usual_install())),
        };
        Prediction {
            id: instance.id.clone(),
            errors,
            script: steps.map(|steps| shell::script(steps.iter().map(String::as_str))),
            ..Prediction::default()
        }
    }
}
