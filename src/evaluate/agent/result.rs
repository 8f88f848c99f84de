//! What came of an attempt, in the form that is kept with its trajectory. No I/O.

use std::collections::BTreeSet;

use crate::benchmark::Instance;
use crate::evaluate::score::{Attempt, Execution, FaultGrade, Grade, Judgement, Verdicts};
use crate::evaluate::trajectory::{Ending, FaultVerdict, Verdict};

pub(super) fn result_of(
    instance: &Instance,
    attempt: &Attempt,
    project: BTreeSet<String>,
) -> Verdict {
    let fault = |grade: &FaultGrade<'_>| FaultVerdict {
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
    let conduct = attempt.conduct.as_ref();
    Verdict {
        ending: attempt.trouble().map_or_else(
            || conduct.map_or(Ending::Finished, |conduct| conduct.ending.clone()),
            Ending::Harness,
        ),
        passed_in_place: conduct.and_then(|conduct| conduct.passed_in_place),
        script_passed: matches!(attempt.script, Judgement::Passed(_) | Judgement::Failed(_))
            .then(|| attempt.script.passed()),
        project,
        faults: Grade::new(
            instance,
            Some(attempt),
            &Execution::Everything,
            &Verdicts::default(),
        )
        .faults
        .iter()
        .map(fault)
        .collect(),
    }
}
