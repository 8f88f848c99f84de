//! The proof that a recipe works, and what to tell its author when it does not.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::trial::Instruction;
use super::{Lab, Outcome, Round, Run, Stage};
use crate::project::recipe::Project;
use crate::{Error, Result, ecosystem};

/// What programs print when they ask a question and nobody answers.
const PROMPT_SIGNS: &[&str] = &[
    "eoferror",
    "[y/n]",
    "(y/n)",
    "(yes/no",
    "password:",
    "not a tty",
    "/dev/tty",
    "could not read username",
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct RecipeProof {
    pub fresh: Run,
    pub resumed: Run,
    pub without_steps: Run,
}

/// Why a recipe is not proven.
#[derive(Clone, Debug)]
pub(crate) enum RecipeFlaw {
    /// It failed, or trouble got in the way.
    DoesNotPass(Run),
    PassesOnlyOnce(Run),
    VacuousCheck,
}

impl RecipeProof {
    /// Whether `run` was denied nothing that the working recipe can do without.
    pub fn was_fair_to(&self, run: &Run) -> bool {
        run.traffic.denied.is_subset(&self.fresh.traffic.denied)
    }

    pub fn holds(&self) -> bool {
        self.fresh.passed()
            && self.resumed.passed()
            && self.without_steps.failed_at() == Some(Stage::Check)
    }
}

impl Lab<'_> {
    pub async fn prove_recipe(&self) -> Result<Result<RecipeProof, RecipeFlaw>> {
        let (fresh, resumed) = match self.run_recipe().await? {
            (fresh, Some(resumed)) if resumed.passed() => (fresh, resumed),
            (_, Some(resumed)) if resumed.trouble().is_none() => {
                return Ok(Err(RecipeFlaw::PassesOnlyOnce(resumed)));
            }
            (_, Some(run)) | (run, None) => return Ok(Err(RecipeFlaw::DoesNotPass(run))),
        };
        let clone = self
            .project
            .workspace
            .bare_clone
            .clone()
            .map(Instruction::from);
        let without_steps = self
            .run_instructions(clone.as_slice(), Round::First)
            .await?;
        Ok(match without_steps.outcome {
            Outcome::Passed => Err(RecipeFlaw::VacuousCheck),
            Outcome::Failed {
                at: Stage::Check, ..
            } => Ok(RecipeProof {
                fresh,
                resumed,
                without_steps,
            }),
            _ => Err(RecipeFlaw::DoesNotPass(without_steps)),
        })
    }
}

impl Lab<'_> {
    /// Runs what somebody would try who never opened the document.
    pub async fn try_usual_install(&self) -> Result<Run> {
        let steps: Vec<Instruction> = self
            .project
            .usual_install()
            .into_iter()
            .map(Instruction::from)
            .collect();
        self.run_instructions(&steps, Round::First).await
    }
}

impl RecipeFlaw {
    pub fn run(&self) -> Option<&Run> {
        match self {
            Self::DoesNotPass(run) | Self::PassesOnlyOnce(run) => Some(run),
            Self::VacuousCheck => None,
        }
    }
    pub fn into_error(self, project: &Project) -> Error {
        match self {
            Self::VacuousCheck => Error::Finding(format!(
                "the check `{}` is vacuous: it passes when no step has run. Use one that needs the set-up",
                project.recipe.check.run
            )),
            Self::PassesOnlyOnce(run) => Error::Finding(format!(
                "the set-up is flaky: it passed once, and then {}",
                explain(&run, project)
            )),
            Self::DoesNotPass(run) if run.trouble().is_some() => {
                Error::Infrastructure(format!("the set-up is {}", explain(&run, project)))
            }
            Self::DoesNotPass(run) => {
                Error::Finding(format!("the set-up {}", explain(&run, project)))
            }
        }
    }
}

/// A run of the recipe's own steps: its outcome, the command and its line, and the log.
pub(crate) fn explain(run: &Run, project: &Project) -> String {
    let (Outcome::Failed { at, .. } | Outcome::Inconclusive { at, .. }) = run.outcome else {
        return run.outcome.to_string();
    };
    let mut lines = vec![run.outcome.to_string()];
    let check = &project.recipe.check;
    match at {
        Stage::Step(number) => {
            if let Some(step) = project.procedure.steps().get(number - 1) {
                lines.push(format!(
                    "{}:{}: {}",
                    project.recipe.document,
                    step.line(),
                    step.text()
                ));
                let log = run.log.to_lowercase();
                if PROMPT_SIGNS.iter().any(|sign| log.contains(sign))
                    || ecosystem::calls(step.text())
                        .iter()
                        .any(|call| call.tool == "read")
                {
                    lines.push("it prompts for input, and steps have none: leave it out, or set what it asks for under [env]".to_owned());
                }
            }
        }
        Stage::Check => {
            lines.push(format!("check: {}", check.run));
            lines.extend(
                check
                    .expect
                    .iter()
                    .map(|expected| format!("expected output: {expected}")),
            );
        }
        Stage::Start | Stage::Prerequisites => {}
    }
    lines.extend(
        run.traffic
            .refused
            .iter()
            .map(|refusal| format!("the gate refused {refusal}")),
    );
    let log: Vec<&str> = run.log.lines().collect();
    lines.extend(
        log[log.len().saturating_sub(15)..]
            .iter()
            .map(|line| format!("| {line}")),
    );
    lines.join("\n  ")
}
