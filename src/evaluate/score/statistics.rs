//! Intervals by resampling projects, pass@k, and agreement. No I/O.

use std::collections::BTreeMap;

use rand::RngExt;

use super::{Metric, Sums};
use crate::fault::seeded;

const RESAMPLES: usize = 2000;

/// The ends of a 95% interval.
pub(crate) type Interval = [f64; 2];

/// The totals of each resample. The same number of projects gives the same draws, so two agents'
/// resamples are paired.
pub(super) fn resample(projects: &[Sums]) -> Vec<Sums> {
    let mut rng = seeded(0, "", "bootstrap");
    let mut draw = || {
        let mut total = Sums::default();
        (0..projects.len())
            .for_each(|_| total += &projects[rng.random_range(0..projects.len() as u32) as usize]);
        total
    };
    // One project says nothing of how projects vary.
    (0..if projects.len() < 2 { 0 } else { RESAMPLES })
        .map(|_| draw())
        .collect()
}

/// The middle 95% of the values.
pub(super) fn interval(values: impl Iterator<Item = f64>) -> Option<Interval> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    let tail = values.len() / 40;
    Some([*values.get(tail)?, values[values.len() - 1 - tail]])
}

pub(super) fn intervals(resamples: &[Sums]) -> BTreeMap<Metric, Interval> {
    Metric::all()
        .filter_map(|metric| {
            Some((
                metric,
                interval(resamples.iter().filter_map(|sums| sums.get(metric)))?,
            ))
        })
        .collect()
}

/// The chance that `k` of `tries` attempts, drawn without replacement, include one of the `passes`.
pub(super) fn pass_at(k: usize, tries: usize, passes: usize) -> f64 {
    1.0 - (0..k)
        .map(|drawn| (tries - passes).saturating_sub(drawn) as f64 / (tries - drawn) as f64)
        .product::<f64>()
}

/// Cohen's kappa: agreement beyond chance. `None` if chance alone gives full agreement.
pub(crate) fn kappa(pairs: &[(&str, &str)]) -> Option<f64> {
    let mut counts: BTreeMap<&str, (f64, f64)> = BTreeMap::new();
    for (left, right) in pairs {
        counts.entry(left).or_default().0 += 1.0;
        counts.entry(right).or_default().1 += 1.0;
    }
    let all = pairs.len() as f64;
    let observed = pairs.iter().filter(|(left, right)| left == right).count() as f64 / all;
    let chance: f64 = counts
        .values()
        .map(|(left, right)| left * right / (all * all))
        .sum();
    (counts.len() > 1).then(|| (observed - chance) / (1.0 - chance))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pass_at_k_and_kappa_match_the_worked_values() {
        assert_eq!(
            [1, 2, 3, 4].map(|k| (pass_at(k, 4, 1) * 100.0).round()),
            [25.0, 50.0, 75.0, 100.0]
        );
        assert!((pass_at(2, 4, 2) - 5.0 / 6.0).abs() < 1e-12 && pass_at(3, 3, 0) == 0.0);
        let pairs = [
            [("y", "y"); 20].as_slice(),
            &[("y", "n"); 5],
            &[("n", "y"); 10],
            &[("n", "n"); 15],
        ]
        .concat();
        assert!((kappa(&pairs).unwrap() - 0.4).abs() < 1e-12);
        assert_eq!((kappa(&[("y", "y")]), kappa(&[])), (None, None));
    }

    #[test]
    fn projects_are_resampled_and_not_instances() {
        let width = |projects: usize, size: f64| {
            let project = |number: usize| {
                let mut sums = Sums::default();
                sums.add(Metric::PassAt1, (number % 2) as f64 * size, size);
                sums
            };
            let [low, high] =
                intervals(&resample(&Vec::from_iter((0..projects).map(project))))[&Metric::PassAt1];
            high - low
        };
        assert_eq!(width(100, 1.0), width(100, 50.0));
        // The normal approximation gives 2 * 1.96 * 0.05.
        assert!((width(100, 1.0) - 0.196).abs() < 0.025);
    }
}
