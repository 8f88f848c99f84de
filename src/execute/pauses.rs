//! Where a snapshot pays.

/// A point at which to take a snapshot and stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Pause {
    pub after: usize,
    pub most_bytes: u64,
}

/// Restoring costs a good part of this, and saving costs all of it once.
const LEAST_MILLISECONDS_SAVED: u64 = 1500;
/// A slow engine restores about this much in a millisecond.
const BYTES_PER_MILLISECOND: u64 = 40_000;

/// Chooses from the times of a fresh run: its start, each of `steps`, and the check.
pub(super) fn choose(milliseconds: &[u64], steps: usize, budget: u64) -> Vec<Pause> {
    let (mut since_last, mut total) = (0, 0);
    let mut pauses = Vec::new();
    // Nothing is resumed after the last step: every fault changes a step.
    for (after, taken) in milliseconds.iter().take(steps).enumerate() {
        since_last += taken;
        total += taken;
        if since_last >= LEAST_MILLISECONDS_SAVED {
            pauses.push(Pause {
                after,
                most_bytes: (total * BYTES_PER_MILLISECOND).min(budget / 2),
            });
            since_last = 0;
        }
    }
    pauses
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_slow_stretches_before_the_last_step_are_saved() {
        let pauses = choose(&[300, 5, 6000, 10, 900, 900, 20_000, 4000], 6, 100_000_000);
        assert_eq!(
            pauses.iter().map(|pause| pause.after).collect::<Vec<_>>(),
            [2, 5]
        );
        assert_eq!(pauses[0].most_bytes, 50_000_000);
    }
}
