//! Chooses which proven faults go together. No I/O, and no dependence on timing.

use std::collections::{BTreeMap, BTreeSet};

use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use crate::benchmark::Preset;
use crate::ecosystem;
use crate::fault::{ErrorType, Family, Fault, Place};

/// How many dead ends one search may meet, which matters only with many faults per instance.
const PATIENCE: usize = 100_000;

/// What no other fault of an instance with `size` faults may have. A procedure has room for more
/// than two of the hard mix only if they may show at the same step.
fn reserved(fault: &Fault, size: usize, preset: Preset) -> BTreeSet<Place> {
    match preset == Preset::Hard && size > 2 {
        true => fault.own_places(),
        false => fault.touched(),
    }
}

/// The first `size` of `all`, in their order, that have no place in common and that `accept` takes.
fn first_set(
    all: &[&BTreeSet<Place>],
    size: usize,
    accept: &dyn Fn(&[usize]) -> bool,
) -> Option<Vec<usize>> {
    let (mut chosen, mut next) = (Vec::<usize>::new(), 0);
    for _ in 0..PATIENCE {
        if chosen.len() == size && accept(&chosen) {
            return Some(chosen);
        } else if chosen.len() == size || all.len() - next < size - chosen.len() {
            next = chosen.pop()?;
        } else if chosen.iter().all(|at| all[*at].is_disjoint(all[next])) {
            chosen.push(next);
        }
        next += 1;
    }
    None
}

/// Which of `waiting` would make a new instance of the hard mix with `proven`, if they are proven too.
pub(super) fn completing(proven: &[Fault], waiting: &[&Fault], size: usize) -> Vec<usize> {
    let of_proven = proven.iter().map(|fault| (None, fault));
    let of_waiting = waiting.iter().enumerate();
    let all = of_proven.chain(of_waiting.map(|(at, fault)| (Some(at), *fault)));
    let mut all = Vec::from_iter(all.map(|(at, fault)| (at, reserved(fault, size, Preset::Hard))));
    let mut seen = BTreeSet::new();
    all.retain(|(at, places)| seen.insert((at.is_some(), places.clone())));
    // Those that take up one step leave most room for others.
    all.sort_by_key(|(at, places)| (at.is_some(), places.len()));
    let places = Vec::from_iter(all.iter().map(|(_, places)| places));
    let has_a_new_one = |set: &[usize]| set.iter().any(|at| all[*at].0.is_some());
    let set = first_set(&places, size, &has_a_new_one).unwrap_or_default();
    Vec::from_iter(set.into_iter().filter_map(|at| all[at].0))
}

/// How much less the hard mix wants a fault than a silent drift. One use of it, or of its step, weighs 1.
fn handicap(fault: &Fault) -> usize {
    // Most mutators apply at such steps, so a word list learns to blame them in any project.
    let installs_or_builds = ecosystem::calls(&fault.fix)
        .iter()
        .any(|call| call.intent.purpose.installs_or_builds());
    let drawbacks = [
        (!fault.is_late(), 3),
        (!fault.is_silent(), 1),
        (
            matches!(fault.family(), Family::Command | Family::History),
            2,
        ),
        (ecosystem::shows_in_the_document(&fault.mutator), 3),
        (ecosystem::shows_in_its_words(&fault.mutator), 8),
        (installs_or_builds, 2),
    ];
    let weights = drawbacks.map(|(has_it, weight)| usize::from(has_it) * weight);
    weights.iter().sum()
}

struct Member {
    error_type: ErrorType,
    handicap: usize,
    reserved: BTreeSet<Place>,
    /// The steps that count as locating it.
    places: Vec<Place>,
    uses: usize,
}

pub(super) struct Composer {
    size: usize,
    most_uses: usize,
    preset: Preset,
    rng: ChaCha8Rng,
    faults: Vec<Member>,
    offered: BTreeSet<BTreeSet<usize>>,
}

impl Composer {
    pub fn new(size: usize, most_uses: usize, preset: Preset, rng: ChaCha8Rng) -> Self {
        Self {
            size,
            most_uses,
            preset,
            rng,
            faults: Vec::new(),
            offered: BTreeSet::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.faults.len()
    }

    pub fn add(&mut self, fault: &Fault) {
        self.faults.push(Member {
            error_type: fault.error_type,
            handicap: handicap(fault),
            reserved: reserved(fault, self.size, self.preset),
            places: fault.places.clone(),
            uses: 0,
        });
    }

    /// The rarest type first, and in it the rarest fault.
    fn by_type(&self, mut order: Vec<usize>) -> Vec<usize> {
        let mut load: BTreeMap<ErrorType, usize> = BTreeMap::new();
        for fault in &self.faults {
            *load.entry(fault.error_type).or_default() += fault.uses;
        }
        order.sort_by_key(|at| self.faults[*at].uses);
        // Each fault weighs on the next of its type, so that one set mixes types too.
        let weigh = |at: usize| {
            let load = load.entry(self.faults[at].error_type).or_default();
            *load += 1;
            (*load, at)
        };
        let mut weighed: Vec<(usize, usize)> = order.into_iter().map(weigh).collect();
        weighed.sort_by_key(|(load, _)| *load);
        weighed.into_iter().map(|(_, at)| at).collect()
    }

    /// Hard faults first, but spread over the steps, so that no step is worth blaming unread.
    fn by_step(&self, mut order: Vec<usize>) -> Vec<usize> {
        let load = |place: &Place| {
            let there = self
                .faults
                .iter()
                .filter(|other| other.places.contains(place));
            there.map(|other| other.uses).sum::<usize>()
        };
        order.sort_by_cached_key(|at| {
            let fault = &self.faults[*at];
            fault.handicap + fault.uses + fault.places.iter().map(load).sum::<usize>()
        });
        order
    }
}

impl Iterator for Composer {
    type Item = BTreeSet<usize>;

    /// A new set of faults that touch different commands.
    fn next(&mut self) -> Option<BTreeSet<usize>> {
        let mut order =
            Vec::from_iter((0..self.len()).filter(|at| self.faults[*at].uses < self.most_uses));
        order.shuffle(&mut self.rng);
        let order = match self.preset {
            Preset::Easy => self.by_type(order),
            Preset::Hard => self.by_step(order),
        };
        let places = Vec::from_iter(order.iter().map(|at| &self.faults[*at].reserved));
        let faults_of = |set: &[usize]| BTreeSet::from_iter(set.iter().map(|at| order[*at]));
        let is_new = |set: &[usize]| !self.offered.contains(&faults_of(set));
        let set = faults_of(&first_set(&places, self.size, &is_new)?);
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
        let mut composer = Composer::new(size, 9, Preset::Easy, crate::fault::seeded(1, "", ""));
        touched
            .iter()
            .for_each(|steps| composer.add(&fault(ErrorType::E2, steps)));
        composer
    }

    #[test]
    fn every_compatible_set_comes_once() {
        let mut sets: Vec<_> = composer(2, &[&[0], &[0, 1], &[1], &[2]])
            .map(Vec::from_iter)
            .collect();
        sets.sort();
        assert_eq!(sets, [[0, 2], [0, 3], [1, 3], [2, 3]]);
        assert_eq!(composer(4, &[&[0], &[0, 1], &[1], &[2]]).count(), 0);
    }

    #[test]
    fn types_are_balanced_until_a_fault_reaches_its_cap() {
        let mut composer = Composer::new(2, 4, Preset::Easy, crate::fault::seeded(1, "", ""));
        for (step, error_type) in [ErrorType::E1, ErrorType::E4]
            .into_iter()
            .chain([ErrorType::E2; 8])
            .enumerate()
        {
            composer.add(&fault(error_type, &[step]));
        }
        let uses = |sets: &[BTreeSet<usize>], fault| {
            sets.iter().filter(|set| set.contains(&fault)).count()
        };
        let mut sets: Vec<_> = composer.by_ref().take(6).collect();
        assert!(uses(&sets, 0) >= 3 && uses(&sets, 1) >= 3, "{sets:?}");
        sets.extend(composer);
        assert!((0..10).all(|fault| uses(&sets, fault) <= 4));
    }

    #[test]
    fn the_hard_mix_spreads_over_the_steps_and_not_over_the_faults() {
        let mut composer = Composer::new(2, 9, Preset::Hard, crate::fault::seeded(1, "", ""));
        for step in [0, 0, 0, 0, 0, 0, 1, 2, 3, 4, 5] {
            composer.add(&fault(ErrorType::E2, &[step]));
        }
        let at_the_first_step = composer.take(6).flatten().filter(|at| *at < 6).count();
        assert!((2..4).contains(&at_the_first_step), "{at_the_first_step}");
    }

    #[test]
    fn the_hard_mix_takes_last_a_fault_that_its_words_give_away() {
        let mut composer = Composer::new(2, 9, Preset::Hard, crate::fault::seeded(1, "", ""));
        for (step, mutator) in ["absent-file", "missing-cd", "wrong-extra", "wrong-key"]
            .into_iter()
            .enumerate()
        {
            composer.add(&Fault {
                mutator: mutator.to_owned(),
                ..fault(ErrorType::E4, &[step])
            });
        }
        assert_eq!(
            Vec::from_iter(composer.map(|set| set.contains(&0))),
            [false, false, false, true, true, true]
        );
    }

    #[test]
    fn the_hard_mix_prefers_a_step_that_neither_installs_nor_builds() {
        let of = |fix: &str| {
            handicap(&Fault {
                fix: fix.to_owned(),
                ..fault(ErrorType::E4, &[0])
            })
        };
        for crowded in [
            "pip install -e .",
            "pip install -r dev.txt",
            "./configure",
            "make",
        ] {
            assert!(of(crowded) > of("python manage.py migrate"), "{crowded}");
        }
    }

    #[test]
    fn a_high_level_takes_only_the_candidates_that_complete_an_instance() {
        let at = |steps: &[usize]| fault(ErrorType::E2, steps);
        let (proven, waiting) = (
            [at(&[0, 3]), at(&[1])],
            [at(&[1]), at(&[2, 3]), at(&[3]), at(&[4])],
        );
        let waiting = Vec::from_iter(&waiting);
        assert_eq!(completing(&proven, &waiting, 4), [1, 2]);
        assert_eq!(completing(&proven, &waiting, 6), [0; 0]);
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
