//! The sets of an instance's faults that are run together, to show that none cancels another.

use crate::fault::Fault;

/// Every pair of an instance's faults, and all of them together.
pub(crate) fn combinations<'a>(faults: &[&'a Fault]) -> Vec<Vec<&'a Fault>> {
    let pairs = faults.iter().enumerate().flat_map(|(at, first)| {
        faults[at + 1..]
            .iter()
            .map(move |second| vec![*first, *second])
    });
    pairs
        .chain((faults.len() > 2).then(|| faults.to_vec()))
        .collect()
}

/// The name under which a combination's run is stored.
pub(crate) fn combination_key(faults: &[&Fault]) -> String {
    let mut ids: Vec<&str> = faults.iter().map(|fault| fault.id.as_str()).collect();
    ids.sort_unstable();
    ids.join("+")
}
