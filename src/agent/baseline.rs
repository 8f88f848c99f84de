//! The agents that mark the top and the bottom of the scale.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::{Claim, Prediction};
use crate::dataset::{Instance, LocatedFault};
use crate::fault::Step;
use crate::recipe::Recipe;
use crate::shell;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Agent {
    /// Answers with the labels, and runs the original steps
    Oracle,
    /// Reports nothing, and runs the faulty steps as written
    Unchanged,
}

fn gold(located: &LocatedFault) -> Claim {
    Claim {
        error_type: Some(located.fault.error_type),
        line: Some(located.line),
        command: None,
        description: Some(located.fault.description.clone()),
        fix: Some(located.fault.fix.clone()),
        drop_line: located.drop_line,
    }
}

impl Agent {
    pub fn predict(self, instance: &Instance, recipe: &Recipe) -> Prediction {
        let (errors, steps): (_, Vec<&str>) = match self {
            Self::Oracle => (
                instance.faults.iter().map(gold).collect(),
                recipe.steps.iter().map(|step| step.text.as_str()).collect(),
            ),
            Self::Unchanged => (Vec::new(), instance.steps.iter().map(Step::text).collect()),
        };
        let steps: Vec<String> = steps.iter().map(|step| recipe.fill(step)).collect();
        Prediction {
            id: instance.id.clone(),
            errors,
            script: Some(shell::script(steps.iter().map(String::as_str))),
        }
    }
}
