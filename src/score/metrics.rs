//! Scores from attempts. Every instance counts, answered or not. No I/O.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Attempt;
use super::matching::match_claims;
use crate::dataset::Instance;
use crate::fault::ErrorType;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct Rates {
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
}

fn share(part: usize, whole: usize) -> f64 {
    if whole == 0 {
        0.0
    } else {
        part as f64 / whole as f64
    }
}

impl Rates {
    fn new(right: usize, claims: usize, faults: usize) -> Self {
        Self {
            precision: share(right, claims),
            recall: share(right, faults),
            f1: share(2 * right, claims + faults),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Scores {
    pub instances: usize,
    /// Instances without a prediction.
    pub missing: usize,
    /// Attempts that trouble kept from a verdict. They count as failed.
    pub inconclusive: usize,
    pub localization: Rates,
    #[serde(rename = "type")]
    pub error_type: Rates,
    pub fix_accuracy: Option<f64>,
    pub pass_at_1: Option<f64>,
}

impl Scores {
    /// Without `executed`, the attempts hold predictions only.
    pub fn new(
        instances: &[Instance],
        attempts: &BTreeMap<String, Attempt>,
        executed: bool,
    ) -> Self {
        let answered: Vec<(&Instance, &Attempt)> = instances
            .iter()
            .filter_map(|instance| Some((instance, attempts.get(&instance.id)?)))
            .collect();
        let faults = instances.iter().map(|instance| instance.faults.len()).sum();
        let (mut claims, mut located, mut typed, mut fixed) = (0, 0, 0, 0);
        for (instance, attempt) in &answered {
            let matching = match_claims(instance, &attempt.prediction.errors);
            claims += matching.claims.len();
            located += matching.hits.len();
            fixed += matching
                .hits
                .iter()
                .filter_map(|hit| attempt.fixes.get(&hit.fault.fault.id))
                .filter(|fix| fix.passed())
                .count();
            for error_type in ErrorType::ALL {
                let claimed = matching
                    .claims
                    .iter()
                    .filter(|claim| claim.error_type == Some(error_type))
                    .count();
                typed += claimed.min(
                    instance
                        .faults
                        .iter()
                        .filter(|gold| gold.fault.error_type == error_type)
                        .count(),
                );
            }
        }
        let passed = answered
            .iter()
            .filter(|(_, attempt)| attempt.script.passed())
            .count();
        Self {
            instances: instances.len(),
            missing: instances.len() - answered.len(),
            inconclusive: answered
                .iter()
                .filter(|(_, attempt)| attempt.trouble().is_some())
                .count(),
            localization: Rates::new(located, claims, faults),
            error_type: Rates::new(typed, claims, faults),
            fix_accuracy: executed.then(|| share(fixed, faults)),
            pass_at_1: executed.then(|| share(passed, instances.len())),
        }
    }
}
