//! All of an agent's scores, and the difference between two agents'. No I/O.

use std::collections::BTreeMap;

use super::grade::Grade;
use super::groups::Groups;
use super::statistics::{interval, intervals, pass_at, resample};
use super::{Answers, Confusion, Dimension, Floor, Interval, JudgeReplies, Metric, Sums};
use crate::benchmark::Instance;

/// Totals over all instances and over each group of them.
#[derive(Clone, Debug, Default)]
pub(crate) struct GroupedSums {
    pub overall: Sums,
    pub groups: Groups,
}

impl GroupedSums {
    fn add(&mut self, grade: &Grade<'_>) {
        let sums = grade.sums();
        self.overall += &sums;
        self.groups.add(grade, &sums);
    }

    fn resamples(&self) -> Vec<Sums> {
        resample(&Vec::from_iter(
            self.groups
                .0
                .get(&Dimension::Project)
                .into_iter()
                .flat_map(BTreeMap::values)
                .copied(),
        ))
    }
}

/// Every instance counts, answered or not.
#[derive(Clone, Debug)]
pub(crate) struct Scores {
    pub name: String,
    pub instances: usize,
    pub repeats: usize,
    /// Attempts that trouble kept from a verdict. They count as failed.
    pub inconclusive: usize,
    /// Attempts that were owed and not made.
    pub missing: usize,
    /// Replies that the token limit cut off, if any attempt says.
    pub truncated_replies: Option<u64>,
    pub grouped: GroupedSums,
    pub intervals: BTreeMap<Metric, Interval>,
    /// From k = 1; empty if no script was run.
    pub pass_at_k: Vec<f64>,
    pub confusion: Confusion,
    pub floors: BTreeMap<Floor, GroupedSums>,
}

impl Scores {
    pub fn new<'a>(
        instances: &[&'a Instance],
        answers: &'a Answers,
        verdicts: &JudgeReplies<'a>,
    ) -> Self {
        let (mut grouped, mut confusion, mut inconclusive) =
            (GroupedSums::default(), Confusion::default(), 0);
        let mut passes: BTreeMap<&str, usize> = BTreeMap::new();
        for grade in answers.grades(instances, verdicts) {
            grouped.add(&grade);
            confusion.add(&grade);
            inconclusive += usize::from(
                grade
                    .attempt
                    .is_some_and(|attempt| attempt.trouble().is_some()),
            );
            if let Some(passed) = grade.passed {
                *passes.entry(&grade.instance.id).or_default() += usize::from(passed);
            }
        }
        let repeats = answers.repeats.len();
        let mut intervals = intervals(&grouped.resamples());
        intervals.retain(|metric, _| grouped.overall.get(*metric).is_some());
        let truncated = answers
            .owed(instances)
            .filter_map(|(_, attempt)| attempt?.prediction.truncated_replies);
        let mean_pass_at = |k: usize| {
            passes
                .values()
                .map(|passed| pass_at(k, repeats, *passed))
                .sum::<f64>()
                / passes.len() as f64
        };
        let floor = |floor: Floor| {
            let mut grouped = GroupedSums::default();
            floor.grade(instances, |grade| grouped.add(grade));
            (floor, grouped)
        };
        Self {
            name: answers.name.clone(),
            instances: instances.len(),
            repeats,
            inconclusive,
            missing: answers
                .owed(instances)
                .filter(|(_, attempt)| attempt.is_none())
                .count(),
            truncated_replies: truncated.map(u64::from).reduce(|sum, count| sum + count),
            intervals,
            grouped,
            pass_at_k: (1..=repeats)
                .filter(|_| !passes.is_empty())
                .map(mean_pass_at)
                .collect(),
            confusion,
            floors: Floor::ALL.map(floor).into(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Difference {
    pub value: f64,
    pub interval: Option<Interval>,
}

/// The second's scores less the first's, on the same instances, with both resampled alike.
pub(crate) fn compare(first: &Scores, second: &Scores) -> BTreeMap<Metric, Difference> {
    let resamples = [first, second].map(|scores| scores.grouped.resamples());
    let difference = |metric: Metric| {
        let between =
            |(first, second): (&Sums, &Sums)| Some(second.get(metric)? - first.get(metric)?);
        let value = between((&first.grouped.overall, &second.grouped.overall))?;
        Some((
            metric,
            Difference {
                value,
                interval: interval(resamples[0].iter().zip(&resamples[1]).filter_map(between)),
            },
        ))
    };
    Metric::all().filter_map(difference).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::evaluate::answer::{Claim, Lines, Prediction};
    use crate::evaluate::score::{Attempt, Execution};
    use crate::fault::ErrorType;

    /// A stored instance with and without its lines.
    fn instances() -> [Instance; 2] {
        let line = include_str!("../../../tests/stored/dataset-1/instances.jsonl")
            .lines()
            .next()
            .unwrap();
        let imported = line.replacen(
            '{',
            r#"{"proven": false, "located": false, "name": "a", "level": "", "candidates": [],"#,
            1,
        );
        [line, &imported].map(|line| serde_json::from_str(line).unwrap())
    }

    fn scores(instance: &Instance, errors: Vec<Claim>) -> Scores {
        let prediction = Prediction {
            id: instance.id.clone(),
            errors,
            ..Prediction::default()
        };
        let answers = Answers {
            name: String::new(),
            attempts: [(prediction.attempt_id(), Attempt::unexecuted(prediction))].into(),
            repeats: [0].into(),
            execution: Execution::Everything,
            is_unfinished: false,
            problems: Default::default(),
        };
        Scores::new(&[instance], &answers, &JudgeReplies::default())
    }

    fn claim() -> impl Strategy<Value = Claim> {
        let labels = instances()[0].faults.clone();
        (
            0..7_usize,
            proptest::option::of(10..20_usize),
            0..3_usize,
            0..3_usize,
        )
            .prop_map(move |(code, line, description, fix)| Claim {
                code: ErrorType::ALL.get(code).map(ErrorType::to_string),
                line: line.map(Lines::One),
                description: labels
                    .get(description)
                    .map(|label| label.fault.description.clone()),
                fix: labels.get(fix).map(|label| label.fault.fix.clone()),
                ..Claim::default()
            })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn scores_are_fractions_whatever_the_order_of_the_claims(
            (claims, shuffled) in proptest::collection::vec(claim(), 0..7).prop_flat_map(|claims| (Just(claims.clone()), Just(claims).prop_shuffle()))
        ) {
            for instance in &instances() {
                let [first, second] = [&claims, &shuffled].map(|claims| scores(instance, claims.clone()));
                prop_assert_eq!(format!("{first:?}"), format!("{second:?}"));
                let overall = first.grouped.overall;
                let groups = first.grouped.groups.0.values().flat_map(BTreeMap::values);
                for sums in groups.chain([&overall]) {
                    prop_assert!(Metric::all().filter_map(|metric| sums.get(metric)).all(|value| (0.0..=1.0).contains(&value)));
                }
                let both = overall.get(Metric::BothF1);
                prop_assert!(both <= overall.get(Metric::LocalizationF1) && both <= overall.get(Metric::TypeF1));
                prop_assert_eq!(both.is_none(), instance.imported.is_some());
            }
        }
    }
}
