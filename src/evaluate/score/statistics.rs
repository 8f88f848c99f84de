//! pass@k and agreement. No I/O.

use std::collections::BTreeMap;

/// For each k from 1, the chance that k of `tries` attempts, drawn without replacement, include one
/// of the `passes`.
pub(super) fn pass_at_each_k(tries: usize, passes: usize) -> impl Iterator<Item = f64> {
    (0..tries).scan(1.0, move |all_fail, drawn| {
        *all_fail *= (tries - passes).saturating_sub(drawn) as f64 / (tries - drawn) as f64;
        Some(1.0 - *all_fail)
    })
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
        let pass_at = |k: usize, tries, passes| pass_at_each_k(tries, passes).nth(k - 1).unwrap();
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
    fn one_pass_in_many_tries_is_drawn_in_proportion() {
        let chances = Vec::from_iter(pass_at_each_k(100_000, 1));
        assert_eq!(chances.len(), 100_000);
        for (chance, k) in chances.iter().zip(1..) {
            assert!((chance - f64::from(k) / 1e5).abs() < 1e-9);
        }
    }
}
