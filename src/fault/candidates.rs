//! From proposals to faults that are worth proving, in the order to prove them.

use std::collections::{BTreeMap, BTreeSet};

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use sha2::{Digest, Sha256};

use super::{Edit, Fault, Mutator, Proposal, Setup, Variant};
use crate::document::{Command, Splice};
use crate::recipe::{Procedure, Recipe};
use crate::source::{Facts, captures};
use crate::{digest, shell};

/// A generator of its own for each recipe and purpose, so that none shifts another.
pub(crate) fn seeded(seed: u64, recipe: &str, purpose: &str) -> ChaCha8Rng {
    ChaCha8Rng::from_seed(Sha256::digest(format!("{seed}/{recipe}/{purpose}")).into())
}

/// Every fault that `mutators` can write into the document. Types take turns, and so do the
/// mutators of a type, so that any first few are a fair mix.
pub(crate) fn candidates(
    name: &str,
    recipe: &Recipe,
    procedure: &Procedure,
    facts: &Facts,
    mutators: &[&Mutator],
    seed: u64,
) -> Vec<Fault> {
    let setup = Setup::new(procedure.steps().iter().map(Command::text), facts);
    let mut rng = seeded(seed, name, "order");
    let mut seen = BTreeSet::new();
    let mut by_type: BTreeMap<_, Vec<Vec<Fault>>> = BTreeMap::new();
    for mutator in mutators {
        let mut own = seeded(seed, name, mutator.name);
        let proposals = setup
            .sites
            .iter()
            .filter_map(|site| (mutator.propose)(site, &setup, &mut own))
            .collect::<Vec<_>>();
        let mut faults: Vec<Fault> = proposals
            .into_iter()
            .filter_map(|proposal| write(name, recipe, procedure, mutator, proposal))
            .collect();
        faults.retain(|fault| seen.insert(fault.splices.clone()));
        faults.shuffle(&mut own);
        by_type.entry(mutator.error_type).or_default().push(faults);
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

/// The splice for an edit, unless it would leave a trace: an empty block, or a comment or output
/// beside the wrong command.
fn splice(procedure: &Procedure, edit: &Edit, is_move: bool) -> Option<Splice> {
    let document = procedure.document();
    let command = procedure.steps().get(edit.step())?;
    match edit {
        Edit::Replace { text, .. } => {
            (!(is_move && command.is_annotated())).then(|| document.replace(command, text))
        }
        Edit::InsertBefore { text, .. } => document.insert_before(command, text),
        Edit::Delete { .. } => {
            let has_company = document
                .commands()
                .iter()
                .any(|other| other.block() == command.block() && other.line() != command.line());
            document
                .delete(command)
                .filter(|_| has_company && !command.is_annotated())
        }
    }
}

fn write(
    name: &str,
    recipe: &Recipe,
    procedure: &Procedure,
    mutator: &Mutator,
    proposal: Proposal,
) -> Option<Fault> {
    let Proposal {
        edits,
        places,
        description,
        fix,
        drop,
    } = proposal;
    let splices = edits
        .iter()
        .map(|edit| splice(procedure, edit, drop.is_some()))
        .collect::<Option<Vec<_>>>()?;
    let old: Vec<&str> = procedure.steps().iter().map(Command::text).collect();
    let new: Vec<&str> = edits.iter().filter_map(Edit::new_text).collect();
    let replaced = edits
        .iter()
        .filter(|edit| matches!(edit, Edit::Replace { .. }))
        .map(|edit| old[edit.step()])
        .collect::<String>();
    // A changed placeholder would fail for not being filled in, whatever the fault.
    let keeps_placeholders = recipe
        .placeholders
        .keys()
        .all(|text| !replaced.contains(text) || new.concat().contains(text));
    let hosts =
        |steps: &[&str]| BTreeSet::from_iter(captures(r"(?:://|\w@)([\w.-]+)", &steps.join("\n")));
    let names = |steps: &[&str]| {
        steps
            .iter()
            .flat_map(|step| shell::requested_packages(step))
            .collect::<BTreeSet<_>>()
    };
    let mut known = names(&old);
    known.insert("pip".to_owned());
    let invented = &names(&new) - &known;
    if splices.iter().any(|splice| splice.old == splice.new)
        || !keeps_placeholders
        || !hosts(&new).is_subset(&hosts(&old))
    {
        return None;
    }
    let fault = Fault {
        id: Fault::id_of(
            name,
            &digest::of_bytes(procedure.document().text()),
            &splices,
        ),
        error_type: mutator.error_type,
        mutator: mutator.name.to_owned(),
        description,
        fix,
        removable: false,
        needs_gate: !invented.is_empty(),
        invented,
        places,
        drop,
        edits,
        splices,
    };
    Variant::with(procedure, &[&fault]).map(|_| fault)
}
