//! The proof that a recipe works, and what to tell its author when it does not.

use super::{Outcome, Run, Stage};
use crate::project::recipe::Project;
use crate::{Error, ecosystem};

/// What programs print when they ask a question and nobody answers.
const PROMPT_SIGNS: &[&str] = &[
    "eoferror",
    "\" has no answer",
    "aborted!",
    "[y/n]",
    "(y/n)",
    "(yes/no",
    "password:",
    "not a tty",
    "/dev/tty",
    "could not read username",
];

#[derive(Clone, Debug, PartialEq)]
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

    /// Lines that the check printed both times, and that no honest set-up should change.
    pub fn signs(&self) -> Vec<String> {
        let is_steady = |line: &&str| {
            line.contains(char::is_alphanumeric)
                && !line.contains(['/', '['])
                && !line.to_lowercase().contains("warn")
        };
        // Whatever follows a warning's first line belongs to it.
        let log = &self.fresh.log;
        let before_warnings = log
            .lines()
            .take_while(|line| !line.to_lowercase().contains("warn"));
        let lines = before_warnings
            .filter(is_steady)
            .filter(|line| self.resumed.log.contains(line));
        let (worded, bare): (Vec<String>, Vec<String>) = lines
            .map(|line| line.trim().to_owned())
            .partition(|line| line.contains(char::is_alphabetic));
        // A bare number, such as a version, is easily printed by chance.
        if worded.is_empty() { bare } else { worded }
    }

    pub fn holds(&self) -> bool {
        self.fresh.passed()
            && self.resumed.passed()
            && self.without_steps.failed_at() == Some(Stage::Check)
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
                    step.file().unwrap_or(&project.recipe.document),
                    step.line(),
                    step.text()
                ));
                let log = run.log.to_lowercase();
                if PROMPT_SIGNS.iter().any(|sign| log.contains(sign))
                    || ecosystem::calls(step.text())
                        .iter()
                        .any(|call| call.tool == "read")
                {
                    lines.push("it prompts for input that it does not get: list the answers as the step's `input`, or leave it out".to_owned());
                }
            }
        }
        Stage::Check if let Some(promise) = check.broken_promise(&run.log) => {
            lines.push(format!("promise: {}", promise.goal));
            lines.push(format!("asked with: {}", promise.run));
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
