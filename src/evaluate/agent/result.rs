//! What came of an attempt, in the form that is kept with its trajectory. No I/O.

use std::collections::BTreeSet;

use crate::benchmark::Instance;
use crate::evaluate::score::{Attempt, Execution, FaultGrade, Grade, JudgeReplies, Judgement};
use crate::evaluate::trajectory::{AttemptResult, Ending, FaultResult};

pub(super) fn result_of(
    instance: &Instance,
    attempt: &Attempt,
    project: BTreeSet<String>,
) -> AttemptResult {
    let fault = |grade: &FaultGrade<'_>| FaultResult {
        id: grade.fault.id.clone(),
        error_type: grade.fault.error_type,
        commands: instance
            .steps
            .iter()
            .filter(|step| grade.fault.places.contains(&step.place))
            .map(|step| step.text().to_owned())
            .collect(),
        shows_later: grade
            .fault
            .difficulty
            .is_some_and(|difficulty| difficulty.distance > 0),
        located: grade.located == Some(true),
        fix: grade
            .claim
            .and_then(|claim| claim.fix.clone())
            .filter(|_| grade.fixed == Some(true)),
    };
    let agent_outcome = attempt.agent_outcome.as_ref();
    AttemptResult {
        ending: attempt.trouble().map_or_else(
            || {
                agent_outcome.map_or(Ending::Finished, |agent_outcome| {
                    agent_outcome.ending.clone()
                })
            },
            Ending::Harness,
        ),
        passed_in_place: agent_outcome.and_then(|agent_outcome| agent_outcome.passed_in_place),
        script_passed: matches!(attempt.script, Judgement::Passed(_) | Judgement::Failed(_))
            .then(|| attempt.script.passed()),
        project,
        faults: Grade::new(
            instance,
            Some(attempt),
            &Execution::Everything,
            &JudgeReplies::default(),
        )
        .faults
        .iter()
        .map(fault)
        .collect(),
    }
}
