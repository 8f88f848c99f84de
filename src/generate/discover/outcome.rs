//! What becomes of a project that is added.

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::fault::{Procedure, Step};
use crate::project::recipe::{Origin, Recipe};
use crate::text::day::Day;

/// Why a project was given up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Reason {
    NoSource,
    NoDocument,
    PublishedOnly,
    NoSteps,
    StepFailed,
    TooHeavy,
    OutOfTime,
    NoCheck,
    Flaky,
    Infrastructure,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct GivenUp {
    pub reason: Reason,
    pub detail: String,
}

impl From<Error> for GivenUp {
    fn from(error: Error) -> Self {
        let reason = if matches!(error, Error::Infrastructure(_)) {
            Reason::Infrastructure
        } else {
            Reason::NoSource
        };
        Self {
            reason,
            detail: error.to_string(),
        }
    }
}

impl From<GivenUp> for Error {
    fn from(GivenUp { reason, detail }: GivenUp) -> Self {
        let message = format!("no recipe ({reason}): {detail}");
        match reason {
            Reason::NoSource => Self::Input(message),
            Reason::Infrastructure => Self::Infrastructure(message),
            _ => Self::Finding(message),
        }
    }
}

/// A recipe in short: one that was proven or, in a dry run, one that would be tried.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RecipeSummary {
    pub name: String,
    pub document: String,
    pub origin: Origin,
    pub image: String,
    /// As the documents have them.
    pub steps: Vec<String>,
    /// For each step, its `file` and `line`, and what it runs if it is a sentence or a snippet.
    pub places: Vec<StepPlace>,
    pub as_of: Option<Day>,
    pub goals: Vec<String>,
    /// None in a dry run: it is found by running.
    pub check: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct StepPlace {
    pub file: String,
    pub line: usize,
    pub run: Option<String>,
}

impl RecipeSummary {
    pub(super) fn of(name: &str, recipe: &Recipe, procedure: &Procedure) -> Self {
        let steps = procedure.original_steps();
        let place = |step: &Step| StepPlace {
            file: step
                .passage
                .file
                .clone()
                .unwrap_or_else(|| recipe.document.clone()),
            line: step.passage.line,
            run: step
                .run
                .clone()
                .or_else(|| Some(format!("answer {}", step.answer.as_ref()?))),
        };
        Self {
            name: name.to_owned(),
            document: recipe.document.clone(),
            origin: recipe.origin,
            image: recipe.image.clone(),
            steps: steps.iter().map(|step| step.passage.text.clone()).collect(),
            places: steps.iter().map(place).collect(),
            as_of: recipe.as_of,
            goals: recipe
                .check
                .promises
                .iter()
                .map(|promise| promise.goal.clone())
                .collect(),
            check: Some(recipe.check.run.clone()).filter(|run| !run.is_empty()),
        }
    }
}
