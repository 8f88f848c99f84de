//! How often the intervals hold the truth, on seeded samples of made-up projects.
//! `cargo test --lib interval::simulation -- --nocapture` prints the figures.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use statrs::distribution::{Beta, ContinuousCDF, Normal};

use super::{Interval, Sample};
use crate::evaluate::score::{Metric, Sums};
use crate::fault::seeded;

const TRIALS: usize = 1000;
const POPULATION: usize = 500;
const PROJECTS: [usize; 5] = [2, 3, 7, 12, 26];
const SCORES: [f64; 5] = [0.03, 0.2, 0.5, 0.9, 0.97];

/// The correlation between a project's instances. At a third, middling skills are uniform on 0 to 1.
const SPREADS: [f64; 3] = [0.0, 0.1, 1.0 / 3.0];

/// Most projects are full, as in `datasets/core`, and some are much smaller.
const SIZES: [usize; 10] = [20, 20, 20, 20, 20, 20, 18, 15, 14, 8];

#[derive(Clone, Copy, Debug)]
enum Kind {
    Passes,
    F1,
    Precision,
    /// One case in each project.
    Controls,
    /// Any number from 0 to 1 for each instance.
    Fractions,
    Costs,
}

impl Kind {
    fn metric(self) -> Metric {
        match self {
            Self::Passes | Self::Fractions => Metric::PassAt1,
            Self::F1 => Metric::TypeF1,
            Self::Precision => Metric::TypePrecision,
            Self::Controls => Metric::FalseAlarmRate,
            Self::Costs => Metric::Tokens,
        }
    }

    fn project(self, skill: f64, size: usize, rng: &mut ChaCha8Rng) -> Sums {
        let mut sums = Sums::default();
        let size = if let Self::Controls = self { 1 } else { size };
        for _ in 0..size {
            let first = f64::from(rng.random_bool(skill));
            let mut two_faults = || match rng.random_bool(0.5) {
                true => 2.0 * first,
                false => first + f64::from(rng.random_bool(skill)),
            };
            let (part, whole) = match self {
                Self::Passes | Self::Controls => (first, 1.0),
                Self::F1 | Self::Precision => {
                    let right = two_faults();
                    // A missed fault draws no, one or two wrong claims.
                    let claims = right + (2.0 - right) * f64::from(rng.random_range(0..3));
                    match self {
                        Self::F1 => (2.0 * right, 2.0 + claims),
                        _ => (right, claims),
                    }
                }
                Self::Fractions => {
                    let (found, weight) = (two_faults() / 2.0, rng.random::<f64>());
                    (weight * found + (1.0 - weight) * skill, 1.0)
                }
                Self::Costs => (-1e4 * skill * (1.0 - rng.random::<f64>()).ln(), 1.0),
            };
            sums.add(self.metric(), part, whole);
        }
        sums
    }
}

/// All the projects that a dataset could have had. Its figure is the truth.
struct Population {
    metric: Metric,
    projects: Vec<Sums>,
    truth: f64,
}

fn figure<'a>(metric: Metric, projects: impl IntoIterator<Item = &'a Sums>) -> f64 {
    let (mut part, mut whole) = (0.0, 0.0);
    for sums in projects {
        part += sums.get(metric).unwrap() * sums.whole(metric);
        whole += sums.whole(metric);
    }
    part / whole
}

impl Population {
    fn new(kind: Kind, score: f64, spread: f64, rng: &mut ChaCha8Rng) -> Self {
        let skill = |rank: f64| match kind {
            _ if spread == 0.0 => score,
            // At the widest, a dear project costs seven times as much as a cheap one.
            Kind::Costs => {
                (score * (spread.sqrt() * Normal::standard().inverse_cdf(rank)).exp()).min(1.0)
            }
            _ => {
                let sum = 1.0 / spread - 1.0;
                let beta = Beta::new(score * sum, (1.0 - score) * sum).unwrap();
                // By halving, which copes with shapes near 0.
                (1..30).fold(0.0, |below, digit| {
                    let next = below + 0.5_f64.powi(digit);
                    if beta.cdf(next) < rank { next } else { below }
                })
            }
        };
        let projects = Vec::from_iter((0..POPULATION).map(|at| {
            let rank = (at as f64 + 0.5) / POPULATION as f64;
            kind.project(skill(rank), SIZES[at % SIZES.len()], rng)
        }));
        let metric = kind.metric();
        Self {
            metric,
            truth: figure(metric, &projects),
            projects,
        }
    }

    fn draw(&self, count: usize, rng: &mut ChaCha8Rng) -> Vec<&Sums> {
        Vec::from_iter((0..count).map(|_| &self.projects[rng.random_range(0..POPULATION)]))
    }

    fn measure(&self, projects: &[&Sums]) -> (f64, Sample) {
        let sample = Sample::of(self.metric, projects.iter().copied(), 1).unwrap();
        (sample.value, sample)
    }
}

fn holds([low, high]: Interval, truth: f64) -> bool {
    (low..=high).contains(&truth)
}

fn rate(count: usize) -> f64 {
    count as f64 / TRIALS as f64
}

/// Equal agents are good at different projects here, which is the harder case.
fn assert_sound(kind: Kind, scores: &[f64]) {
    let mut rng = seeded(0, "", &format!("{kind:?}"));
    let (mut coverage, mut false_gaps) = (Vec::new(), Vec::new());
    for (score, spread) in scores.iter().flat_map(|it| SPREADS.map(|by| (*it, by))) {
        let population = Population::new(kind, score, spread, &mut rng);
        for count in PROJECTS {
            let mut measure = || population.measure(&population.draw(count, &mut rng));
            let (mut held, mut differed, mut last) = (0, 0, measure());
            for _ in 0..TRIALS {
                let (value, sample) = measure();
                held += usize::from(holds(sample.interval(value), population.truth));
                differed += usize::from(!holds(last.1.gap_interval(&sample, value - last.0), 0.0));
                last = (value, sample);
            }
            coverage.push((rate(held), count, score, spread));
            false_gaps.push((rate(differed), count, score, spread));
        }
    }
    let coverage = coverage.iter().min_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
    let false_gaps = false_gaps
        .iter()
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .unwrap();
    println!(
        "{kind:?}, worst (rate, projects, score, spread): coverage {coverage:.3?}, false differences {false_gaps:.3?}"
    );
    assert!(coverage.0 >= 0.92 && false_gaps.0 <= 0.07);
}

#[test]
fn intervals_of_passes_hold() {
    assert_sound(Kind::Passes, &SCORES);
}

#[test]
fn intervals_of_f1_hold() {
    assert_sound(Kind::F1, &SCORES);
}

#[test]
fn intervals_of_precision_hold() {
    assert_sound(Kind::Precision, &SCORES);
}

#[test]
fn intervals_of_false_alarms_hold() {
    assert_sound(Kind::Controls, &SCORES);
}

#[test]
fn intervals_of_fractions_hold() {
    assert_sound(Kind::Fractions, &SCORES);
}

#[test]
fn intervals_of_costs_hold() {
    // A cost's level is only its unit.
    assert_sound(Kind::Costs, &[0.03]);
}

/// The yardstick: the middle 95% of 2,000 resamples of whole projects.
fn bootstrap_width(metric: Metric, projects: &[&Sums], picks: &[usize]) -> f64 {
    let tallies = Vec::from_iter(projects.iter().map(|sums| {
        let whole = sums.whole(metric);
        (sums.get(metric).unwrap() * whole, whole)
    }));
    let mut values = Vec::from_iter(picks.chunks(projects.len()).map(|picks| {
        let (mut part, mut whole) = (0.0, 0.0);
        for pick in picks {
            part += tallies[*pick].0;
            whole += tallies[*pick].1;
        }
        part / whole
    }));
    values.sort_by(f64::total_cmp);
    let tail = values.len() / 40;
    values[values.len() - 1 - tail] - values[tail]
}

#[test]
fn on_26_projects_intervals_are_not_much_wider_than_a_bootstrap() {
    let mut rng = seeded(0, "", "width");
    let picks = Vec::from_iter((0..2000 * 26).map(|_| rng.random_range(0..26)));
    for kind in [
        Kind::Passes,
        Kind::F1,
        Kind::Precision,
        Kind::Controls,
        Kind::Fractions,
    ] {
        let ratios = SPREADS.map(|spread| {
            let population = Population::new(kind, 0.5, spread, &mut rng);
            let (mut ours, mut yardstick) = (0.0, 0.0);
            for _ in 0..20 {
                let projects = population.draw(26, &mut rng);
                let (value, sample) = population.measure(&projects);
                let [low, high] = sample.interval(value);
                ours += high - low;
                yardstick += bootstrap_width(population.metric, &projects, &picks);
            }
            ours / yardstick
        });
        println!("{kind:?}, width by spread: {ratios:.2?}");
        assert!(ratios.iter().all(|ratio| *ratio <= 1.5));
    }
}

#[test]
fn on_26_projects_a_gap_of_a_fifth_is_usually_found() {
    let mut rng = seeded(0, "", "power");
    for kind in [Kind::Passes, Kind::F1, Kind::Fractions] {
        for spread in SPREADS {
            let agents = [0.4, 0.6].map(|score| Population::new(kind, score, spread, &mut rng));
            let [alike, unrelated] = [true, false].map(|is_alike| {
                let is_found = |_: &usize| {
                    // Populations are in the order of skill, so the same draw is as hard for both.
                    let mut same = rng.clone();
                    let (first, before) = agents[0].measure(&agents[0].draw(26, &mut rng));
                    let rng = if is_alike { &mut same } else { &mut rng };
                    let (second, after) = agents[1].measure(&agents[1].draw(26, rng));
                    before.gap_interval(&after, second - first)[0] > 0.0
                };
                rate((0..TRIALS).filter(is_found).count())
            });
            println!(
                "{kind:?}, spread {spread:.2}: found {alike} if the same projects are hard for both, else {unrelated}"
            );
            assert!(alike >= 0.9 && unrelated > 0.5);
        }
    }
}
