//! Chooses which proven faults go together. No I/O, and no dependence on timing.

use std::collections::BTreeSet;

use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

/// How many dead ends one search may meet, which matters only with many faults per instance.
const PATIENCE: usize = 100_000;

pub(super) struct Composer {
    size: usize,
    rng: ChaCha8Rng,
    /// The steps that each fault touches.
    touched: Vec<BTreeSet<usize>>,
    uses: Vec<usize>,
    offered: BTreeSet<Vec<usize>>,
}

impl Composer {
    pub fn new(size: usize, rng: ChaCha8Rng) -> Self {
        Self {
            size,
            rng,
            touched: Vec::new(),
            uses: Vec::new(),
            offered: BTreeSet::new(),
        }
    }

    pub fn add(&mut self, touched: BTreeSet<usize>) {
        self.touched.push(touched);
        self.uses.push(0);
    }

    fn extend(
        &self,
        chosen: &mut Vec<usize>,
        rest: &[usize],
        patience: &mut usize,
    ) -> Option<Vec<usize>> {
        if chosen.len() == self.size {
            let mut set = chosen.clone();
            set.sort_unstable();
            return (!self.offered.contains(&set)).then_some(set);
        }
        for (at, fault) in rest.iter().enumerate() {
            *patience = patience.checked_sub(1)?;
            if chosen
                .iter()
                .all(|other| self.touched[*other].is_disjoint(&self.touched[*fault]))
            {
                chosen.push(*fault);
                if let Some(set) = self.extend(chosen, &rest[at + 1..], patience) {
                    return Some(set);
                }
                chosen.pop();
            }
        }
        None
    }
}

impl Iterator for Composer {
    type Item = Vec<usize>;

    /// A new set of faults that touch different steps, the least used first.
    fn next(&mut self) -> Option<Vec<usize>> {
        let mut order: Vec<usize> = (0..self.touched.len()).collect();
        order.shuffle(&mut self.rng);
        order.sort_by_key(|fault| self.uses[*fault]);
        let set = self.extend(&mut Vec::new(), &order, &mut { PATIENCE })?;
        set.iter().for_each(|fault| self.uses[*fault] += 1);
        self.offered.insert(set.clone());
        Some(set)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn composer(size: usize, touched: &[&[usize]]) -> Composer {
        let mut composer = Composer::new(size, crate::fault::seeded(1, "", ""));
        touched
            .iter()
            .for_each(|steps| composer.add(steps.iter().copied().collect()));
        composer
    }

    #[test]
    fn every_compatible_set_comes_once() {
        let mut sets: Vec<_> = composer(2, &[&[0], &[0, 1], &[1], &[2]]).collect();
        sets.sort();
        assert_eq!(sets, [[0, 2], [0, 3], [1, 3], [2, 3]]);
        assert_eq!(composer(4, &[&[0], &[0, 1], &[1], &[2]]).count(), 0);
    }

    #[test]
    fn no_fault_recurs_while_others_are_unused() {
        let first: BTreeSet<usize> = composer(2, &[&[0], &[1], &[2], &[3], &[4], &[5]])
            .take(3)
            .flatten()
            .collect();
        assert_eq!(first.len(), 6);
    }
}
