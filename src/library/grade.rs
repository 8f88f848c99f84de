//! One answer's grade, and adding grades up.

use std::collections::BTreeMap;
use std::iter::Sum;

use serde::{Deserialize, Serialize};

use crate::benchmark::Instance;
use crate::evaluate::score::{self, Attempt, Execution, JudgeReplies, Judgement, Sums};
use crate::{Error, Metric, Result};

/// What one answer got right, by the rules of `breakme score` with the `exact` judge.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Grade {
    /// From 0 to 1. A clean control gives 1 if no error was reported and the script passes, and else 0.
    pub reward: f64,
    /// Whether its script passed the check.
    pub passed: bool,
    /// Whether the reward is 1.
    pub solved: bool,
    /// What could not be read in the answer.
    pub notes: Vec<String>,
    /// The end of the output of the script, or of the check after it. It is not for an agent's eyes.
    pub log: String,
    /// For every metric.
    pub counts: Counts,
}

impl Grade {
    pub(super) fn new(instance: &Instance, attempt: &Attempt, notes: Vec<String>) -> Result<Self> {
        if let Some(trouble) = attempt.trouble() {
            return Err(Error::Infrastructure(format!(
                "the answer to {} cannot be judged: {trouble}",
                instance.id
            )));
        }
        let verdicts = JudgeReplies::default();
        let sums =
            score::Grade::new(instance, Some(attempt), &Execution::Everything, &verdicts).sums();
        let of_control = sums
            .get(Metric::FalseAlarmRate)
            .map(|alarm| f64::from(alarm == 0.0 && attempt.script.passed()));
        let reward = sums.get(Metric::Reward).or(of_control).ok_or_else(|| {
            Error::Infrastructure(format!("a fix for {} has no verdict", instance.id))
        })?;
        Ok(Self {
            reward,
            passed: attempt.script.passed(),
            solved: sums.get(Metric::Solved).or(of_control) == Some(1.0),
            notes,
            log: match &attempt.script {
                Judgement::Passed(run) | Judgement::Failed(run) => run.log.clone(),
                Judgement::Unbuildable(reason) => reason.clone(),
                _ => String::new(),
            },
            counts: Counts::of(&sums),
        })
    }
}

/// Each metric's part and whole. The sum of several grades' counts gives the figures of `breakme score`,
/// which a mean of their precisions or F1s would not.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts(BTreeMap<String, Option<(f64, f64)>>);

impl Counts {
    fn of(sums: &Sums) -> Self {
        let all = Metric::all().map(|metric| (metric.flat_key(), sums.part_and_whole(metric)));
        Self(
            all.filter(|(_, counted)| *counted != Some((0.0, 0.0)))
                .collect(),
        )
    }

    fn sums(&self) -> Sums {
        let mut sums = Sums::default();
        for metric in Metric::all() {
            match self.0.get(&metric.flat_key()) {
                Some(Some((part, whole))) => sums.add(metric, *part, *whole),
                Some(None) => sums.add_or_spoil(metric, None),
                None => {}
            }
        }
        sums
    }

    /// The metrics that can be measured, by names such as `localization_f1`.
    pub fn metrics(&self) -> BTreeMap<String, f64> {
        let sums = self.sums();
        Metric::all()
            .filter_map(|metric| Some((metric.flat_key(), sums.get(metric)?)))
            .collect()
    }
}

impl<'a> Sum<&'a Self> for Counts {
    fn sum<I: Iterator<Item = &'a Self>>(all: I) -> Self {
        let mut sums = Sums::default();
        all.for_each(|counts| sums += &counts.sums());
        Self::of(&sums)
    }
}
