//! All of an agent's scores, and the difference between two agents'. No I/O.

use std::collections::BTreeMap;

use super::grade::Grade;
use super::groups::Groups;
use super::interval::{Sample, Tally};
use super::statistics::pass_at_each_k;
use super::{
    Answers, Confusion, Curve, Dimension, Floor, Guesser, Interval, JudgeReplies, Metric, Resource,
    Sums,
};
use crate::benchmark::Instance;

/// Totals over all instances and over each group of them.
#[derive(Clone, Debug, Default)]
pub(crate) struct GroupedSums {
    pub overall: Sums,
    pub groups: Groups,
}

impl GroupedSums {
    /// Returns the grade's own.
    fn add(&mut self, grade: &Grade<'_>) -> Sums {
        let sums = grade.sums();
        self.overall += &sums;
        self.groups.add(grade, &sums);
        sums
    }

    fn sample(&self, metric: Metric, repeats: usize) -> Option<Sample> {
        let projects = self.groups.0.get(&Dimension::Project)?;
        Sample::of(metric, projects.values(), repeats)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct PassAtK {
    pub value: f64,
    pub interval: Option<Interval>,
}

/// `passes` has how often each instance passed, by its project and id.
fn pass_at_k(passes: &BTreeMap<(&str, &str), usize>, repeats: usize) -> Vec<PassAtK> {
    if passes.is_empty() {
        return Vec::new();
    }
    let mut projects: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for ((project, _), passed) in passes {
        let chances = pass_at_each_k(repeats, *passed);
        projects.entry(project).or_default().push(chances);
    }
    let next = |_| {
        let tallies = Vec::from_iter(projects.values_mut().map(|instances| Tally {
            part: instances.iter_mut().filter_map(Iterator::next).sum(),
            whole: instances.len() as f64,
        }));
        let value = tallies.iter().map(|tally| tally.part).sum::<f64>() / passes.len() as f64;
        PassAtK {
            value,
            interval: Sample::of_share(&tallies).map(|sample| sample.interval(value)),
        }
    };
    (0..repeats).map(next).collect()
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
    pub pass_at_k: Vec<PassAtK>,
    pub confusion: Confusion,
    /// For each resource that the attempts state.
    pub curves: BTreeMap<Resource, Curve>,
    pub floors: BTreeMap<Floor, GroupedSums>,
}

impl Scores {
    /// The floors learn from the whole `dataset`, as they do in a run, whichever `instances` are scored.
    pub fn new<'a>(
        dataset: &[Instance],
        instances: &[&'a Instance],
        answers: &'a Answers,
        verdicts: &JudgeReplies<'a>,
    ) -> Self {
        let (mut grouped, mut confusion, mut inconclusive) =
            (GroupedSums::default(), Confusion::default(), 0);
        let mut passes: BTreeMap<(&str, &str), usize> = BTreeMap::new();
        let mut with_scripts = Vec::new();
        for grade in answers.grades(instances, verdicts) {
            let sums = grouped.add(&grade);
            with_scripts.extend(grade.passed.map(|_| sums));
            confusion.add(&grade);
            inconclusive += usize::from(
                grade
                    .attempt
                    .is_some_and(|attempt| attempt.trouble().is_some()),
            );
            if let Some(passed) = grade.passed {
                let Instance { repo, id, .. } = grade.instance;
                *passes.entry((repo, id)).or_default() += usize::from(passed);
            }
        }
        let repeats = answers.repeats.len();
        let interval = |metric: Metric| {
            let value = grouped.overall.get(metric)?;
            Some((metric, grouped.sample(metric, repeats)?.interval(value)))
        };
        let intervals = Metric::all().filter_map(interval).collect();
        let truncated = answers
            .owed(instances)
            .filter_map(|(_, attempt)| attempt?.prediction.truncated_replies);
        let guesser = Guesser::new(instances, &Vec::from_iter(dataset));
        let floor = |floor: Floor| {
            let mut grouped = GroupedSums::default();
            floor.grade(instances, &guesser, |grade| {
                grouped.add(grade);
            });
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
            pass_at_k: pass_at_k(&passes, repeats),
            confusion,
            curves: Curve::all(&with_scripts),
            floors: Floor::all().map(floor).collect(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Difference {
    pub value: f64,
    pub interval: Option<Interval>,
}

/// The second's scores less the first's, on the same instances, paired by project.
pub(crate) fn compare(first: &Scores, second: &Scores) -> BTreeMap<Metric, Difference> {
    let difference = |metric: Metric| {
        let value = second.grouped.overall.get(metric)? - first.grouped.overall.get(metric)?;
        let sample = |scores: &Scores| scores.grouped.sample(metric, scores.repeats);
        let interval = sample(first)
            .zip(sample(second))
            .map(|(first, second)| first.gap_interval(&second, value));
        Some((metric, Difference { value, interval }))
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
        Scores::new(
            std::slice::from_ref(instance),
            &[instance],
            &answers,
            &JudgeReplies::default(),
        )
    }

    #[test]
    fn pass_at_k_is_the_mean_over_instances_and_has_an_interval() {
        let passes = [(("a", "1"), 1), (("a", "2"), 0), (("b", "3"), 5000)].into();
        let figures = pass_at_k(&passes, 5000);
        assert_eq!(figures.len(), 5000);
        for (figure, k) in figures.iter().zip(1..) {
            assert!((figure.value - (f64::from(k) / 5000.0 + 1.0) / 3.0).abs() < 1e-9);
            let [low, high] = figure.interval.unwrap();
            assert!(low < figure.value && figure.value < high);
        }
        assert!(
            pass_at_k(&[(("a", "1"), 1)].into(), 2)[1]
                .interval
                .is_none()
        );
    }

    #[test]
    fn scores_and_differences_have_intervals_from_two_projects_on() {
        let instances = ["a", "b"].map(|name| {
            let [mut instance, _] = instances();
            (instance.id, instance.repo) = (name.to_owned(), name.to_owned());
            instance
        });
        let answers = Answers {
            name: String::new(),
            attempts: Default::default(),
            // Only how many numbers occur matters, not how large they are.
            repeats: [0, usize::MAX].into(),
            execution: Execution::Everything,
            is_unfinished: false,
            problems: Default::default(),
        };
        let intervals = |scored: &[&Instance]| {
            let scores = Scores::new(&instances, scored, &answers, &JudgeReplies::default());
            [
                scores.intervals.get(&Metric::PassAt1).copied(),
                scores.pass_at_k[1].interval,
                compare(&scores, &scores)[&Metric::PassAt1].interval,
            ]
            .map(|ends| ends.map(|ends| ends.map(|end| (end * 100.0).round())))
        };
        assert_eq!(intervals(&[&instances[0]]), [None; 3]);
        assert_eq!(
            intervals(&instances.each_ref()),
            [[0.0, 84.0], [0.0, 84.0], [-84.0, 84.0]].map(Some)
        );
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
