//! Where a snapshot pays. No I/O.

/// Restoring costs a good part of this, and saving costs all of it once.
const LEAST_MILLISECONDS_SAVED: u64 = 1500;
/// A slow engine restores about this much in a millisecond.
const BYTES_PER_MILLISECOND: u64 = 40_000;

/// The time that a snapshot would spare, as a run goes on.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Spared {
    since_last: u64,
    total: u64,
}

impl Spared {
    /// For a run that goes on from a snapshot, which took these `milliseconds` to reach.
    pub fn after(milliseconds: u64) -> Self {
        Self {
            since_last: 0,
            total: milliseconds,
        }
    }

    pub fn total(self) -> u64 {
        self.total
    }

    pub fn add(&mut self, milliseconds: u64) {
        self.since_last += milliseconds;
        self.total += milliseconds;
    }

    /// How large a snapshot may be here, if one pays at all. The next counts from here.
    pub fn take(&mut self, budget: u64) -> Option<u64> {
        (self.since_last >= LEAST_MILLISECONDS_SAVED).then(|| {
            self.since_last = 0;
            (self.total * BYTES_PER_MILLISECOND).min(budget / 2)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_slow_stretches_are_saved_and_only_up_to_a_size() {
        let mut spared = Spared::default();
        let megabytes = [300, 5, 2000, 10, 900, 900].map(|milliseconds| {
            spared.add(milliseconds);
            spared.take(200_000_000).map(|bytes| bytes / 1_000_000)
        });
        assert_eq!(megabytes, [None, None, Some(92), None, None, Some(100)]);
    }
}
