//! The agents that mark the top and the bottom of the scale.

use std::cell::LazyCell;

use clap::ValueEnum;
use serde::Serialize;

use crate::benchmark::{Clues, Instance, LocatedFault, Proofs, Shortcut};
use crate::evaluate::answer::{Claim, Lines, Prediction};
use crate::evaluate::score::Guesser;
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
    /// Blames the steps whose words were faulty in other projects' instances
    Lookup,
    /// Blames the steps that are rarest among the project's other instances
    SiblingDiff,
    /// Blames what differs from the project's published document
    PublishedDiff,
    /// Blames steps that name a file, extra, target or variable which the workspace lacks
    MissingName,
    /// Blames the step at which the run stops
    FirstFailure,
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

fn answer(instance: &Instance, errors: Vec<Claim>, steps: Option<Vec<String>>) -> Prediction {
    Prediction {
        id: instance.id.clone(),
        errors,
        script: steps.map(|steps| shell::script(steps.iter().map(String::as_str))),
        ..Prediction::default()
    }
}

pub(crate) fn oracle(instance: &Instance, project: &Project) -> Prediction {
    let steps = project.recipe.commands(&project.procedure.original_steps());
    answer(
        instance,
        instance.faults.iter().map(gold).collect(),
        Some(steps),
    )
}

impl Baseline {
    /// For each of some instances of one world.
    pub fn predict(
        self,
        instances: &[&Instance],
        project: &Project,
        proofs: &Proofs,
        guesser: &Guesser<'_>,
    ) -> Vec<Prediction> {
        let files = LazyCell::new(|| project.workspace_files());
        let predict = |instance: &&Instance| {
            let shortcut = match self {
                Self::Oracle => return oracle(instance, project),
                Self::Unchanged => {
                    return answer(
                        instance,
                        Vec::new(),
                        Some(project.recipe.commands(&instance.steps)),
                    );
                }
                Self::FlagAll => return answer(instance, guesser.flag_all(instance), None),
                Self::ReadmeBlind => {
                    return answer(instance, Vec::new(), Some(project.usual_install()));
                }
                Self::Lookup => Shortcut::Lookup,
                Self::SiblingDiff => Shortcut::SiblingDiff,
                Self::PublishedDiff => Shortcut::PublishedDiff,
                Self::MissingName => Shortcut::MissingName,
                Self::FirstFailure => Shortcut::FirstFailure,
            };
            let clues = Clues::observe(instance, project, &files, proofs);
            answer(
                instance,
                guesser
                    .by(shortcut, instance, Some(&clues))
                    .unwrap_or_default(),
                None,
            )
        };
        Vec::from_iter(instances.iter().map(predict))
    }
}
