//! Which claim is about which fault. No I/O.

use pathfinding::kuhn_munkres::kuhn_munkres;
use pathfinding::matrix::Matrix;

use crate::agent::Claim;
use crate::dataset::{Instance, LocatedFault};
use crate::fault::{Passage, Place};

/// A claim that locates a fault.
pub(super) struct Hit<'a> {
    pub fault: &'a LocatedFault,
    pub claim: &'a Claim,
    /// The step that the claim points at.
    pub place: Place,
}

pub(super) struct Matching<'a> {
    /// The claims that count: all but those on commands that were broken as published.
    pub claims: Vec<&'a Claim>,
    pub hits: Vec<Hit<'a>>,
}

fn words(text: &str) -> Vec<&str> {
    let text = text.trim().trim_matches('`');
    text.strip_prefix("$ ")
        .unwrap_or(text)
        .split_whitespace()
        .filter(|word| *word != "\\")
        .collect()
}

/// The passages that a claim may mean: the one on its line, those it quotes in full, or the only
/// one that it quotes a part of.
fn meant<'a>(claim: &Claim, passages: &[&'a Passage]) -> Vec<&'a Passage> {
    let quoted = words(claim.command.as_deref().unwrap_or(""));
    let those = |test: &dyn Fn(&Passage) -> bool| {
        passages
            .iter()
            .copied()
            .filter(|passage| test(passage))
            .collect::<Vec<_>>()
    };
    if let Some(line) = claim.line {
        return those(&|passage| passage.covers(line));
    }
    let whole = those(&|passage| words(&passage.text) == quoted);
    if quoted.is_empty() || !whole.is_empty() {
        return whole;
    }
    let partly = those(&|passage| {
        words(&passage.text)
            .windows(quoted.len())
            .any(|part| part == quoted)
    });
    if partly.len() == 1 {
        partly
    } else {
        Vec::new()
    }
}

/// The best one-to-one matching: most faults located, then most types right, then most claims at
/// the very line of the label. The order of the claims does not matter.
pub(super) fn match_claims<'a>(instance: &'a Instance, claims: &'a [Claim]) -> Matching<'a> {
    let passages: Vec<&Passage> = instance
        .steps
        .iter()
        .map(|step| &step.passage)
        .chain(&instance.already_broken)
        .collect();
    let mut claims: Vec<(&Claim, Vec<&Passage>)> = claims
        .iter()
        .map(|claim| (claim, meant(claim, &passages)))
        .collect();
    claims.retain(|(_, meant)| {
        meant.is_empty()
            || !meant
                .iter()
                .all(|passage| instance.already_broken.contains(passage))
    });
    claims.sort_by_key(|(claim, _)| *claim);
    let place = |fault: &LocatedFault, claim: usize| {
        let (_, meant) = claims.get(claim)?;
        let is_meant = |place: &&Place| {
            instance
                .steps
                .iter()
                .any(|step| step.place == **place && meant.contains(&&step.passage))
        };
        fault.fault.places.iter().find(is_meant).copied()
    };
    let faults = &instance.faults;
    let tier = faults.len() as i64 + 1;
    let weight = |(fault, claim): (usize, usize)| {
        let fault = &faults[fault];
        place(fault, claim).map_or(0, |place| {
            let is_typed = claims[claim].0.error_type == Some(fault.fault.error_type);
            tier * tier
                + tier * i64::from(is_typed)
                + i64::from(fault.fault.places.first() == Some(&place))
        })
    };
    let assigned = match faults.len() {
        0 => Vec::new(),
        rows => kuhn_munkres(&Matrix::from_fn(rows, claims.len().max(rows), weight)).1,
    };
    let hits = faults.iter().zip(assigned).filter_map(|(fault, claim)| {
        Some(Hit {
            fault,
            place: place(fault, claim)?,
            claim: claims[claim].0,
        })
    });
    Matching {
        hits: hits.collect(),
        claims: claims.iter().map(|(claim, _)| *claim).collect(),
    }
}
