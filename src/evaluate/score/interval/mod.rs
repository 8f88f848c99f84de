//! 95% intervals that take the project as the unit, since its instances share faults. No I/O.
//!
//! The variance is the jackknife's, which leaves out one project at a time. A few projects often
//! agree by chance, so each interval also allows for cases unlike any that were seen.

#[cfg(test)]
mod simulation;

use statrs::distribution::{Beta, ContinuousCDF, StudentsT};

use super::{Metric, Sums};

/// The ends of a 95% interval.
pub(crate) type Interval = [f64; 2];

/// The chance of missing on each side.
const TAIL: f64 = 0.025;

/// How many independent cases a project is worth if nothing shows how projects vary.
/// More would miss near 0 and 1, where a rare project holds most of the exceptions.
const CASES_PER_PROJECT: f64 = 3.0;

/// How many projects that assumption weighs against those that were seen.
const ASSUMED_PROJECTS: f64 = 0.25;

/// One project's share of a figure.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub part: f64,
    pub whole: f64,
}

/// A figure, with what its projects say of its precision.
#[derive(Debug)]
pub(super) struct Sample {
    value: f64,
    is_cost: bool,
    /// How far each project moves the value.
    pulls: Vec<f64>,
    /// Projects that have a case.
    projects: f64,
    /// Repeats of a case count once, since an agent may answer each alike.
    cases: f64,
}

impl Sample {
    /// `None` if fewer than two projects measure it: one says nothing of how projects vary.
    pub fn of<'a>(
        metric: Metric,
        projects: impl IntoIterator<Item = &'a Sums>,
        repeats: usize,
    ) -> Option<Self> {
        let mut measured = 0;
        let tallies = Vec::from_iter(projects.into_iter().map(|sums| {
            sums.get(metric).map_or_else(Tally::default, |value| {
                measured += 1;
                let whole = sums.whole(metric);
                Tally {
                    part: value * whole,
                    whole,
                }
            })
        }));
        (measured > 1).then(|| Self::new(&tallies, repeats, metric.is_cost()))
    }

    /// A share that is no [`Metric`], with one case for each instance.
    pub fn of_share(tallies: &[Tally]) -> Option<Self> {
        Some(Self::new(tallies, 1, false)).filter(Self::shows_spread)
    }

    fn new(tallies: &[Tally], repeats: usize, is_cost: bool) -> Self {
        let (mut part, mut whole, mut projects) = (0.0, 0.0, 0.0);
        for tally in tallies {
            part += tally.part;
            whole += tally.whole;
            projects += f64::from(tally.whole > 0.0);
        }
        let ratio = |part: f64, whole: f64| if whole > 0.0 { part / whole } else { 0.0 };
        let value = ratio(part, whole);
        let pull = |tally: &Tally| ratio(tally.part - value * tally.whole, whole - tally.whole);
        Self {
            value,
            is_cost,
            pulls: tallies.iter().map(pull).collect(),
            projects,
            cases: (whole / repeats as f64).max(projects),
        }
    }

    /// A precision is measured even where nothing was reported, but has no case there.
    fn shows_spread(&self) -> bool {
        self.projects > 1.0
    }

    fn assumed_cases(&self) -> f64 {
        self.cases.min(CASES_PER_PROJECT * self.projects)
    }

    /// The largest share of cases that a sample like this may well have none of.
    fn unseen(&self) -> f64 {
        1.0 - TAIL.powf(1.0 / self.assumed_cases())
    }

    /// The interval around `value`, which is the figure as it is printed.
    pub fn interval(&self, value: f64) -> Interval {
        if !self.shows_spread() {
            return [0.0, 1.0];
        }
        let variance = jackknife(self.pulls.iter().copied(), self.projects);
        let [low, high] = if self.is_cost {
            self.cost_interval(variance)
        } else {
            self.share_interval(variance)
        };
        // Sums that were added in another order differ in the last place.
        [low.min(value), high.max(value)]
    }

    /// Korn and Graubard's: the exact binomial interval, on as many cases as the sample is worth.
    fn share_interval(&self, variance: f64) -> Interval {
        let share = self.value.clamp(0.0, 1.0);
        let of_one_case = share * (1.0 - share);
        let weight = ASSUMED_PROJECTS / self.projects;
        let mut worth = (of_one_case + weight) / (variance + weight / self.assumed_cases());
        if variance > 0.0 && of_one_case > 0.0 {
            let discount = (student(self.cases) / student(self.projects)).powi(2);
            worth = worth.min(discount * of_one_case / variance);
        }
        [lowest(share, worth), 1.0 - lowest(1.0 - share, worth)]
    }

    /// Costs are skewed, so the margin is a factor. It is near that of a t interval on the
    /// logarithm, but does not explode on two projects.
    fn cost_interval(&self, variance: f64) -> Interval {
        if self.value <= 0.0 {
            // Nothing gives a scale but the unit.
            return [0.0, self.unseen()];
        }
        let margin = (student(self.projects) * variance.sqrt() / self.value).hypot(self.unseen());
        let factor = 1.0 + margin + margin * margin;
        [self.value / factor, self.value * factor]
    }

    /// The paired t interval around `gap`, which is `second` less this, on the same projects.
    pub fn gap_interval(&self, second: &Self, gap: f64) -> Interval {
        if !self.shows_spread() || !second.shows_spread() {
            return [-1.0, 1.0];
        }
        let pulls = self.pulls.iter().zip(&second.pulls);
        let variance = jackknife(
            pulls.map(|(first, second)| second - first),
            self.projects.max(second.projects),
        );
        let seen = student(self.projects.min(second.projects)) * variance.sqrt();
        let unseen = self.unseen().max(second.unseen());
        // The unseen cases may differ by as much as there is room for.
        let margin = |room: f64| seen.hypot(unseen * room);
        if self.is_cost {
            let margin = margin(self.value.max(second.value).max(1.0));
            return [gap - margin, gap + margin];
        }
        [
            (gap - margin(1.0 + gap)).max(-1.0),
            (gap + margin(1.0 - gap)).min(1.0),
        ]
    }
}

fn jackknife(pulls: impl Iterator<Item = f64>, projects: f64) -> f64 {
    pulls.map(|pull| pull * pull).sum::<f64>() * (projects - 1.0) / projects
}

/// How many standard errors the margin is, for a mean of `count` values.
fn student(count: f64) -> f64 {
    // Past a thousand it hardly changes, and is slower to find.
    StudentsT::new(0.0, 1.0, count.min(1000.0) - 1.0)
        .expect("there are at least two values")
        .inverse_cdf(1.0 - TAIL)
}

/// The lower end of Clopper and Pearson's interval.
fn lowest(share: f64, cases: f64) -> f64 {
    let hits = share * cases;
    // The end is then below a millionth, where the search for it is unreliable.
    if hits < 0.25 {
        return 0.0;
    }
    Beta::new(hits, cases - hits + 1.0).map_or(0.0, |beta| beta.inverse_cdf(TAIL))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const SHARE: Metric = Metric::PassAt1;

    fn sample(metric: Metric, tallies: &[(f64, f64)], repeats: usize) -> Option<Sample> {
        let projects = Vec::from_iter(tallies.iter().map(|(part, whole)| {
            let mut sums = Sums::default();
            sums.add(metric, *part, *whole);
            sums
        }));
        Sample::of(metric, &projects, repeats)
    }

    fn rounded(interval: Interval) -> Interval {
        interval.map(|end| (end * 1000.0).round() / 1000.0)
    }

    fn ends(metric: Metric, tallies: &[(f64, f64)], repeats: usize) -> Interval {
        let sample = sample(metric, tallies, repeats).unwrap();
        rounded(sample.interval(sample.value))
    }

    #[test]
    fn seven_controls_that_agree_get_the_exact_binomial_interval_however_often_repeated() {
        assert_eq!(ends(SHARE, &[(0.0, 1.0); 7], 1), [0.0, 0.41]);
        assert_eq!(ends(SHARE, &[(0.0, 5.0); 7], 5), [0.0, 0.41]);
        assert_eq!(ends(SHARE, &[(1.0, 1.0); 7], 1), [0.59, 1.0]);
    }

    #[test]
    fn projects_that_agree_leave_room_for_doubt() {
        assert_eq!(ends(SHARE, &[(20.0, 20.0); 26], 1), [0.954, 1.0]);
        assert_eq!(ends(Metric::Tokens, &[(0.0, 20.0); 26], 1), [0.0, 0.046]);
        assert_eq!(ends(Metric::Tokens, &[(20.0, 20.0); 26], 1), [0.954, 1.048]);
        let [none, all] = [0.0, 1.0].map(|part| sample(SHARE, &[(part, 1.0); 7], 1).unwrap());
        assert_eq!(rounded(none.gap_interval(&none, 0.0)), [-0.41, 0.41]);
        assert_eq!(rounded(none.gap_interval(&all, 1.0)), [0.181, 1.0]);
    }

    #[test]
    fn more_instances_of_the_same_projects_settle_little() {
        let of_size = |size: f64| ends(SHARE, &[(0.0, size), (size, size)].repeat(50), 1);
        assert_eq!(of_size(1.0), [0.398, 0.602]);
        assert_eq!(of_size(50.0), [0.397, 0.603]);
    }

    #[test]
    fn one_project_gives_no_interval() {
        assert!(sample(SHARE, &[(3.0, 20.0)], 1).is_none());
        assert!(sample(SHARE, &[(3.0, 20.0), (0.0, 0.0)], 1).is_none());
    }

    #[test]
    fn an_agent_that_reports_nothing_may_have_any_precision() {
        let mut sums = Sums::default();
        sums.add(Metric::TypeF1, 0.0, 40.0);
        let silent = Sample::of(Metric::TypePrecision, &[sums; 7], 1).unwrap();
        assert_eq!(silent.interval(0.0), [0.0, 1.0]);
        assert_eq!(silent.gap_interval(&silent, 0.0), [-1.0, 1.0]);
    }

    fn tally() -> impl Strategy<Value = (f64, f64)> {
        let share = prop_oneof![Just(0.0), Just(1.0), Just(1e-9), 0.0..1.0];
        (share, prop_oneof![1..4, 1..100_000])
            .prop_map(|(share, whole)| (share * f64::from(whole), f64::from(whole)))
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn intervals_have_width_hold_the_figure_and_stay_in_range(
            pairs in prop_oneof![2..4_usize, 2..40_usize].prop_flat_map(|count| proptest::collection::vec((tally(), tally()), count))
        ) {
            let (first, second): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
            for (metric, top) in [(SHARE, 1.0), (Metric::Seconds, f64::MAX)] {
                let [first, second] = [&first, &second].map(|tallies| sample(metric, tallies, 1).unwrap());
                let gap = second.value - first.value;
                for (bottom, value, [low, high]) in [
                    (0.0, first.value, first.interval(first.value)),
                    (-top, gap, first.gap_interval(&second, gap)),
                ] {
                    prop_assert!([bottom, low, value, high, top].is_sorted() && low < high, "{low} {value} {high}");
                }
            }
        }
    }
}
