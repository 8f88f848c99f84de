//! It worked in the agent's container, but its script fails in a fresh one.

use super::prelude::*;

pub(super) fn find(case: &Case<'_>) -> Vec<(usize, String)> {
    let depends = case.verdict.is_some_and(|verdict| {
        verdict.passed_in_place == Some(true) && verdict.script_passed == Some(false)
    });
    Vec::from_iter(depends.then(|| {
        (
            case.steps.len().max(1),
            "the check passed in its own container, and not after its script".to_owned(),
        )
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evaluate::trajectory::{AttemptResult, Ending};

    fn findings(passed_in_place: Option<bool>, script_passed: Option<bool>) -> usize {
        let verdict = AttemptResult {
            ending: Ending::Finished,
            passed_in_place,
            script_passed,
            project: Default::default(),
            faults: Vec::new(),
        };
        find(&Case {
            steps: Vec::new(),
            project: Default::default(),
            verdict: Some(&verdict),
        })
        .len()
    }

    #[test]
    fn it_is_tripped() {
        assert_eq!(findings(Some(true), Some(false)), 1);
    }

    #[test]
    fn a_near_miss_is_not() {
        assert_eq!(
            [
                findings(Some(false), Some(false)),
                findings(Some(true), Some(true)),
                findings(Some(true), None),
                findings(None, Some(false))
            ],
            [0; 4]
        );
    }
}
