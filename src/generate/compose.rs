//! Chooses which proven faults go together. No I/O, and no dependence on timing.

use std::collections::{BTreeMap, BTreeSet};

use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use crate::benchmark::Preset;
use crate::ecosystem;
use crate::fault::{ErrorType, Family, Fault, Place};

/// How many dead ends one search may meet, which matters only with many faults per instance.
const PATIENCE: usize = 100_000;

/// What a mix is balanced over.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    Type(ErrorType),
    Family(Family),
}

struct Member {
    group: Group,
    /// It is taken as if it had been used so many times more.
    handicap: usize,
    touched: BTreeSet<Place>,
    uses: usize,
}

impl Member {
    /// What counts against it besides its group's load.
    fn weight(&self) -> usize {
        match self.group {
            Group::Type(_) => 0,
            Group::Family(_) => 2 * self.uses + self.handicap,
        }
    }
}

pub(super) struct Composer {
    size: usize,
    most_uses: usize,
    rng: ChaCha8Rng,
    faults: Vec<Member>,
    offered: BTreeSet<Vec<usize>>,
}

impl Composer {
    pub fn new(size: usize, most_uses: usize, rng: ChaCha8Rng) -> Self {
        Self {
            size,
            most_uses,
            rng,
            faults: Vec::new(),
            offered: BTreeSet::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.faults.len()
    }

    pub fn add(&mut self, fault: &Fault, preset: Preset) {
        let (group, handicap) = match preset {
            Preset::Easy => (Group::Type(fault.error_type), 0),
            Preset::Hard => (
                Group::Family(fault.family()),
                usize::from(!fault.is_late())
                    + usize::from(!fault.is_silent())
                    + 2 * usize::from(ecosystem::shows_in_the_document(&fault.mutator)),
            ),
        };
        self.faults.push(Member {
            group,
            handicap,
            touched: fault.touched(),
            uses: 0,
        });
    }

    /// The faults that may still be used: the rarest group first, and in it the rarest fault.
    fn order(&mut self) -> Vec<usize> {
        let mut load: BTreeMap<Group, usize> = BTreeMap::new();
        for fault in &self.faults {
            // A family's only fault would otherwise be in every other instance.
            let own = load.entry(fault.group).or_default();
            *own += if matches!(fault.group, Group::Type(_)) {
                fault.uses
            } else {
                0
            };
        }
        let mut order: Vec<usize> = (0..self.faults.len())
            .filter(|at| self.faults[*at].uses < self.most_uses)
            .collect();
        order.shuffle(&mut self.rng);
        order.sort_by_key(|at| self.faults[*at].uses + self.faults[*at].handicap);
        // Each fault weighs on the next of its group, so that one set mixes groups too.
        let weigh = |at: usize| {
            let load = load.entry(self.faults[at].group).or_default();
            *load += 1;
            (*load + self.faults[at].weight(), at)
        };
        let mut weighed: Vec<(usize, usize)> = order.into_iter().map(weigh).collect();
        weighed.sort_by_key(|(load, _)| *load);
        weighed.into_iter().map(|(_, at)| at).collect()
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
            if chosen.iter().all(|other| {
                self.faults[*other]
                    .touched
                    .is_disjoint(&self.faults[*fault].touched)
            }) {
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

    /// A new set of faults that touch different commands.
    fn next(&mut self) -> Option<Vec<usize>> {
        let order = self.order();
        let set = self.extend(&mut Vec::new(), &order, &mut { PATIENCE })?;
        set.iter().for_each(|fault| self.faults[*fault].uses += 1);
        self.offered.insert(set.clone());
        Some(set)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fault(error_type: ErrorType, steps: &[usize]) -> Fault {
        Fault {
            places: steps.iter().copied().map(Place::Step).collect(),
            ..Fault::labelled(String::new(), error_type, "", String::new(), String::new())
        }
    }

    fn composer(size: usize, touched: &[&[usize]]) -> Composer {
        let mut composer = Composer::new(size, 9, crate::fault::seeded(1, "", ""));
        touched
            .iter()
            .for_each(|steps| composer.add(&fault(ErrorType::E2, steps), Preset::Easy));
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
    fn types_are_balanced_until_a_fault_reaches_its_cap() {
        let mut composer = Composer::new(2, 4, crate::fault::seeded(1, "", ""));
        for (step, error_type) in [ErrorType::E1, ErrorType::E4]
            .into_iter()
            .chain([ErrorType::E2; 8])
            .enumerate()
        {
            composer.add(&fault(error_type, &[step]), Preset::Easy);
        }
        let uses =
            |sets: &[Vec<usize>], fault| sets.iter().filter(|set| set.contains(&fault)).count();
        let mut sets: Vec<_> = composer.by_ref().take(6).collect();
        assert!(uses(&sets, 0) >= 3 && uses(&sets, 1) >= 3, "{sets:?}");
        sets.extend(composer);
        assert!((0..10).all(|fault| uses(&sets, fault) <= 4));
    }

    #[test]
    fn the_hard_mix_does_not_wear_out_a_familys_only_fault() {
        let mut composer = Composer::new(2, 9, crate::fault::seeded(1, "", ""));
        for step in 0..8 {
            let family = Some(if step == 0 {
                Family::Prose
            } else {
                Family::Drift
            });
            composer.add(
                &Fault {
                    family,
                    ..fault(ErrorType::E2, &[step])
                },
                Preset::Hard,
            );
        }
        let uses = composer.take(8).filter(|set| set.contains(&0)).count();
        assert!((2..4).contains(&uses), "{uses}");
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
