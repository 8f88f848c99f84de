//! The faults that the mutators find in a recipe, in the order to prove them.

use std::collections::{BTreeMap, BTreeSet};

use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::FaultWriter;
use crate::ecosystem::{self, Mutator};
use crate::fault::{ErrorType, Fault, seeded};

/// Every fault that `mutators` can write into the document, and those of `others`, each with its
/// mutator's name. Types take turns, and so do the mutators of a type, so that
/// any first few are a fair mix.
pub(crate) fn candidates(
    writer: &FaultWriter<'_>,
    mutators: &[&Mutator],
    others: Vec<(&str, ErrorType, Vec<Fault>)>,
    seed: u64,
) -> Vec<Fault> {
    let (name, setup) = (writer.name, &writer.setup);
    let mut rng = seeded(seed, name, "order");
    let builtin = mutators.iter().filter_map(|mutator| {
        let mut own = seeded(seed, name, mutator.name);
        let faults: Vec<Fault> = setup
            .sites
            .iter()
            .filter_map(|site| (mutator.propose)(site, setup, &mut own))
            .filter_map(|proposal| {
                writer
                    .write(mutator.name, mutator.error_type, proposal)
                    .ok()
            })
            .collect();
        let has_a_turn = !faults.is_empty() || ecosystem::keeps_its_turn_when_idle(mutator);
        has_a_turn.then_some((own, mutator.error_type, faults))
    });
    let others = others
        .into_iter()
        .map(|(mutator, error_type, faults)| (seeded(seed, name, mutator), error_type, faults));
    let mut seen = BTreeSet::new();
    let mut by_type: BTreeMap<_, Vec<Vec<Fault>>> = BTreeMap::new();
    for (mut own, error_type, mut faults) in others.chain(builtin) {
        faults.retain(|fault| seen.insert(fault.splices.clone()));
        faults.shuffle(&mut own);
        by_type.entry(error_type).or_default().push(faults);
    }
    let of_each_type = by_type
        .into_values()
        .map(|lists| take_turns(lists, &mut rng))
        .collect();
    take_turns(of_each_type, &mut rng)
}

fn take_turns(mut lists: Vec<Vec<Fault>>, rng: &mut ChaCha8Rng) -> Vec<Fault> {
    lists.shuffle(rng);
    let mut numbered: Vec<(usize, Fault)> = lists
        .into_iter()
        .flat_map(|list| list.into_iter().enumerate())
        .collect();
    numbered.sort_by_key(|(round, _)| *round);
    numbered.into_iter().map(|(_, fault)| fault).collect()
}
