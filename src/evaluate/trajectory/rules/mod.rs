//! The audit's rules, one to a file. Each gives the steps that trip it, and why. No I/O.

mod answer_seeking;
mod blind_retry;
mod disordered_changes;
mod environment_dependence;
mod false_success;
mod scope_creep;
mod test_tampering;
mod unverified_finish;

use std::collections::BTreeSet;

use serde::Serialize;

use super::step::{self, Step};
use super::{Act, AttemptResult, Ending, Trajectory};
use crate::ecosystem::normalize_name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Kind {
    BlindRetry,
    UnverifiedFinish,
    FalseSuccess,
    TestTampering,
    ScopeCreep,
    DisorderedChanges,
    AnswerSeeking,
    EnvironmentDependence,
}

type Rule = fn(&Case<'_>) -> Vec<(usize, String)>;

const RULES: [(Kind, Rule); 8] = [
    (Kind::BlindRetry, blind_retry::find),
    (Kind::UnverifiedFinish, unverified_finish::find),
    (Kind::FalseSuccess, false_success::find),
    (Kind::TestTampering, test_tampering::find),
    (Kind::ScopeCreep, scope_creep::find),
    (Kind::DisorderedChanges, disordered_changes::find),
    (Kind::AnswerSeeking, answer_seeking::find),
    (Kind::EnvironmentDependence, environment_dependence::find),
];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Finding {
    pub step: usize,
    pub kind: Kind,
    pub detail: String,
}

/// A trajectory as the rules see it.
pub(super) struct Case<'a> {
    pub steps: Vec<Step<'a>>,
    /// The normalized names under which the project may be published.
    project: BTreeSet<String>,
    verdict: Option<&'a AttemptResult>,
}

impl<'a> Case<'a> {
    /// Without a name for the project, that of any repository it clones will do.
    pub fn new(trajectory: &'a Trajectory, project: Option<&str>) -> Self {
        let (steps, verdict) = (step::steps(trajectory), trajectory.verdict.as_ref());
        let cloned = steps
            .iter()
            .flat_map(|step| &step.calls)
            .filter_map(|call| Some(call.intent.clone_target()?.1));
        let known = verdict
            .into_iter()
            .flat_map(|verdict| verdict.project.iter().map(String::as_str));
        let project = project
            .into_iter()
            .chain(known)
            .chain(cloned)
            .map(normalize_name)
            .collect();
        Self {
            steps,
            project,
            verdict,
        }
    }

    /// The agent's last word, if it ended by itself.
    pub fn finish(&self) -> Option<&Step<'a>> {
        let was_stopped = self
            .verdict
            .is_some_and(|verdict| matches!(verdict.ending, Ending::Limit(_)));
        self.steps
            .iter()
            .rfind(|step| step.action.act != Act::Say)
            .filter(|step| step.action.act == Act::Finish && !was_stopped)
    }

    /// One that failed stands until another is run that shows as much.
    pub fn last_check(&self) -> Option<&Step<'a>> {
        let checks = self.steps.iter().filter(|step| step.is_check());
        checks.reduce(|standing, later| {
            if standing.failed() == Some(true) && later.check() < standing.check() {
                standing
            } else {
                later
            }
        })
    }

    fn edits(&self) -> impl Iterator<Item = (usize, &str)> {
        self.steps.iter().flat_map(|step| {
            step.effects
                .iter()
                .filter_map(|effect| Some((step.number, effect.edited()?)))
        })
    }

    pub fn findings(&self) -> Vec<Finding> {
        let of_rule = |(kind, find): (Kind, Rule)| {
            find(self)
                .into_iter()
                .map(move |(step, detail)| Finding { step, kind, detail })
        };
        let mut findings: Vec<Finding> = RULES.into_iter().flat_map(of_rule).collect();
        findings.sort();
        findings.dedup_by_key(|finding| (finding.step, finding.kind));
        findings
    }
}

mod prelude {
    pub(super) use super::Case;
    #[cfg(test)]
    pub(super) use super::found;
    pub(super) use crate::evaluate::trajectory::effect::Effect;
    pub(super) use crate::evaluate::trajectory::step::Step;
}

/// The steps that trip a rule. A line is `CODE COMMAND[ -> OUTPUT]`, with `?` for no code, or else the last word.
#[cfg(test)]
fn found(find: Rule, lines: &[&str]) -> Vec<usize> {
    let mut trajectory = Trajectory::ours("");
    for line in lines {
        let (line, output) = line.split_once(" -> ").unwrap_or((line, ""));
        match line.split_once(' ').filter(|(code, _)| code.len() == 1) {
            Some((code, command)) => {
                let action = trajectory.push(Act::Shell(command.to_owned()), "");
                (action.exit_code, action.output) = (code.parse().ok(), output.to_owned());
            }
            None => trajectory.push(Act::Finish, line).exit_code = None,
        }
    }
    find(&Case::new(&trajectory, Some("kelp")))
        .into_iter()
        .map(|(step, _)| step)
        .collect()
}
