//! What came of an attempt of ours, kept with its trajectory so that the file can be audited alone.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Ending;
use super::step::Step;
use crate::fault::ErrorType;
use crate::text::document::commands_of_script;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct FaultResult {
    pub id: String,
    #[serde(rename = "type")]
    pub error_type: ErrorType,
    /// The faulty document's commands that locate it.
    pub commands: Vec<String>,
    /// Whether it shows only at a later step or at the check.
    pub shows_later: bool,
    pub located: bool,
    /// The agent's fix, if that passed.
    pub fix: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct AttemptResult {
    pub ending: Ending,
    pub passed_in_place: Option<bool>,
    /// `None` if there was no script, or trouble kept it from a verdict.
    pub script_passed: Option<bool>,
    pub project: BTreeSet<String>,
    pub faults: Vec<FaultResult>,
}

/// How far an attempt got with one fault.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct FaultProgress {
    pub id: String,
    #[serde(rename = "type")]
    pub error_type: ErrorType,
    /// It ran the faulty command and saw the failure. `None` if it ran nothing.
    pub hit: Option<bool>,
    pub located: bool,
    pub fixed: bool,
    /// It ran its fix, and then a check that passed.
    pub verified: Option<bool>,
}

impl FaultProgress {
    /// How many faults there are, and how many reached each stage that anything was recorded of.
    pub fn funnel<'a>(faults: impl Iterator<Item = &'a Self>) -> Vec<(&'static str, usize)> {
        let mut stages =
            ["faults", "hit", "located", "fixed", "verified"].map(|stage| (stage, None));
        for fault in faults {
            let reached = [
                Some(true),
                fault.hit,
                Some(fault.located),
                Some(fault.fixed),
                fault.verified,
            ];
            for ((_, count), is_reached) in stages.iter_mut().zip(reached) {
                if let Some(is_reached) = is_reached {
                    *count.get_or_insert(0) += usize::from(is_reached);
                }
            }
        }
        stages
            .into_iter()
            .filter_map(|(stage, count)| Some((stage, count?)))
            .collect()
    }
}

/// Why an attempt did not pass: the first of these that applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Failure {
    HarnessSetUp,
    ToolError,
    LimitReached,
    WrongDiagnosis,
    WrongFix,
}

impl AttemptResult {
    pub fn added_to(&self, mut atif: Value) -> Value {
        atif["extra"] = json!({"breakme": self});
        atif
    }

    pub(super) fn failure(&self) -> Option<Failure> {
        (self.script_passed != Some(true)).then(|| match self.ending {
            Ending::Harness(_) => Failure::HarnessSetUp,
            Ending::ToolError(_) => Failure::ToolError,
            Ending::Limit(_) => Failure::LimitReached,
            Ending::Finished if self.faults.iter().any(|fault| !fault.located) => {
                Failure::WrongDiagnosis
            }
            Ending::Finished => Failure::WrongFix,
        })
    }

    pub(super) fn progress(&self, steps: &[Step<'_>]) -> Vec<FaultProgress> {
        let words = |text: &str| {
            Vec::from_iter(
                text.split(|c: char| c.is_whitespace() || ";&\"'".contains(c))
                    .filter(|word| !word.is_empty())
                    .map(str::to_owned),
            )
        };
        let runs = |step: &Step<'_>, command: &str| {
            let wanted = words(command);
            !wanted.is_empty()
                && words(step.action.command().unwrap_or(""))
                    .windows(wanted.len())
                    .any(|part| part == wanted)
        };
        let is_recorded = steps.iter().any(|step| step.action.exit_code.is_some());
        let progress = |fault: &FaultResult| {
            let is_hit = |at: usize| {
                let window = if fault.shows_later {
                    &steps[at..]
                } else {
                    &steps[at..=at]
                };
                fault
                    .commands
                    .iter()
                    .any(|command| runs(&steps[at], command))
                    && window.iter().any(|step| step.failed() == Some(true))
            };
            let is_verified = |fix: &String| {
                let ran = |command: &String| {
                    steps.iter().rposition(|step| {
                        runs(step, command)
                            && step.action.exit_code == Some(0)
                            && step.failed() != Some(true)
                    })
                };
                let last = commands_of_script(fix)
                    .iter()
                    .try_fold(0, |last, command| Some(ran(command)?.max(last)));
                last.is_some_and(|last| {
                    steps[last..]
                        .iter()
                        .any(|step| step.is_check() && step.failed() == Some(false))
                })
            };
            FaultProgress {
                id: fault.id.clone(),
                error_type: fault.error_type,
                hit: is_recorded.then(|| (0..steps.len()).any(is_hit)),
                located: fault.located,
                fixed: fault.fix.is_some(),
                verified: is_recorded.then(|| fault.fix.as_ref().is_some_and(is_verified)),
            }
        };
        self.faults.iter().map(progress).collect()
    }
}
