//! The changes to the steps that should be harmless, and which of them an instance gets.

use std::collections::{BTreeMap, BTreeSet};

use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::FaultWriter;
use super::suggestion::AUTHOR;
use crate::benchmark::SuggestedDecoy;
use crate::ecosystem::{self, Installed, Purpose, Worded};
use crate::fault::{Decoy, Fault, Place, Procedure, Variant};

/// Two steps in a row that need nothing of each other, the other way round.
fn swaps(writer: &FaultWriter<'_>) -> Vec<Decoy> {
    let steps = writer.procedure.steps();
    let swap = |pair: &[ecosystem::Site<'_>]| {
        let is_independent = |site: &ecosystem::Site<'_>| {
            let is_list = site.call.intent.purpose == Purpose::SystemPackages
                && !site.call.intent.packages.is_empty();
            site.is_alone
                && !steps[site.step].is_annotated()
                && (is_list || site.call.tool == "export" && !site.text.contains('$'))
        };
        let [first, second] = pair else { return None };
        let are_neighbours = second.step == first.step + 1
            && steps[first.step].block() == steps[second.step].block();
        let splices = [
            writer.replacing(first.step, second.text),
            writer.replacing(second.step, first.text),
        ]
        .concat();
        (are_neighbours && pair.iter().all(is_independent)).then(|| {
            writer
                .decoy("swapped-steps", splices, false, &BTreeSet::new())
                .ok()
        })?
    };
    Vec::from_iter(writer.setup.sites.windows(2).filter_map(swap))
}

/// A snippet with two neighbouring settings the other way round, or with other spaces in one.
fn rearranged_snippets(writer: &FaultWriter<'_>) -> Vec<Decoy> {
    let mut all = Vec::new();
    for (step, passage) in writer.procedure.steps().iter().enumerate() {
        let (worded, text) = (
            Worded {
                procedure: writer.procedure,
                step,
            },
            passage.text(),
        );
        let settings = worded.settings();
        for [first, second] in settings
            .array_windows()
            .map(|pair| pair.each_ref().map(|one| one.range()))
        {
            if text[first.end..second.start].trim().is_empty() {
                all.push(vec![
                    worded.splice(first.clone(), &text[second.clone()]),
                    worded.splice(second, &text[first]),
                ]);
            }
        }
        let gaps = settings
            .iter()
            .map(|setting| setting.key.end..setting.value.start);
        all.extend(
            gaps.filter(|gap| &text[gap.clone()] == " = ")
                .map(|gap| vec![worded.splice(gap, "=")]),
        );
    }
    let write = |splices| {
        writer
            .decoy("rearranged-snippet", splices, false, &BTreeSet::new())
            .ok()
    };
    Vec::from_iter(all.into_iter().filter_map(write))
}

pub(crate) fn built_in(writer: &FaultWriter<'_>, installed: &Installed) -> Vec<Decoy> {
    let mut all = [swaps(writer), rearranged_snippets(writer)].concat();
    for site in &writer.setup.sites {
        for other in ecosystem::respellings(site, &writer.setup, installed) {
            let splices = writer.replacing(site.step, &other.text);
            all.extend(writer.decoy(other.kind, splices, other.may_cure, &BTreeSet::new()));
        }
    }
    all
}

/// Those of a model's whose step this world has as it is published.
pub(crate) fn suggested(
    writer: &FaultWriter<'_>,
    decoys: &[SuggestedDecoy],
    model: &str,
) -> Vec<Decoy> {
    let write = |decoy: &SuggestedDecoy| {
        let step = writer
            .procedure
            .steps()
            .iter()
            .position(|step| step.text() == decoy.step)?;
        let written = writer.decoy(
            AUTHOR,
            writer.replacing(step, &decoy.text),
            true,
            &BTreeSet::new(),
        );
        Some(Decoy {
            model: Some(model.to_owned()),
            ..written.ok()?
        })
    };
    Vec::from_iter(decoys.iter().filter_map(write))
}

/// An earlier command that turned out to work.
pub(crate) fn of_harmless(writer: &FaultWriter<'_>, fault: &Fault) -> Option<Decoy> {
    writer
        .decoy(
            &fault.mutator,
            fault.splices.clone(),
            true,
            &BTreeSet::new(),
        )
        .ok()
}

/// Goes through the steps at random, faulty or not, and gives each a decoy, until `wanted` sound
/// steps have one.
pub(crate) fn draw<'a>(
    pool: &[&'a Decoy],
    faults: &[&Fault],
    wanted: usize,
    procedure: &Procedure,
    rng: &mut ChaCha8Rng,
) -> Vec<&'a Decoy> {
    let mut by_step: BTreeMap<_, Vec<&Decoy>> = BTreeMap::new();
    for decoy in pool {
        by_step.entry(decoy.steps().next()).or_default().push(decoy);
    }
    let mut choices = Vec::from_iter(by_step.into_values());
    choices.shuffle(rng);
    let is_sound = |step: &usize| {
        faults
            .iter()
            .all(|fault| !fault.touched().contains(&Place::Step(*step)))
    };
    let mut drawn: Vec<&Decoy> = Vec::new();
    for mut choices in choices {
        let taken = BTreeSet::from_iter(drawn.iter().flat_map(|decoy| decoy.steps()));
        if taken.iter().copied().filter(is_sound).count() >= wanted {
            break;
        }
        choices.shuffle(rng);
        let fits = |decoy: &&Decoy| {
            decoy.steps().all(|step| !taken.contains(&step))
                && faults
                    .iter()
                    .all(|fault| decoy.fits_with(fault, procedure.document().text()))
                && Variant::with_decoys(procedure, faults, &[&drawn[..], &[*decoy]].concat())
                    .is_some()
        };
        let found = choices.into_iter().find(fits);
        drawn.extend(found);
    }
    drawn.sort_by_key(|decoy| decoy.steps().next());
    drawn
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fault::{ErrorType, seeded};
    use crate::generate::inject::fault_writer::with_writer;

    #[test]
    fn a_faulty_step_gets_a_decoy_as_a_sound_one_does_but_does_not_count() {
        with_writer(
            "```sh\nmkdir out\ncd out\npip install -e .[test]\nmake\n```\n",
            |writer| {
                let site = &writer.setup.sites[2];
                let proposal = site.splice(17..21, "tests", "");
                let fault = writer.write("", ErrorType::E1, proposal).unwrap();
                let pool = built_in(writer, &Installed::new());
                let mut shared = 0;
                for seed in 0..20 {
                    let drawn = draw(
                        &Vec::from_iter(&pool),
                        &[&fault],
                        2,
                        writer.procedure,
                        &mut seeded(seed, "", ""),
                    );
                    let steps = Vec::from_iter(drawn.iter().flat_map(|decoy| decoy.steps()));
                    assert_eq!(steps.iter().filter(|step| **step != 2).count(), 2);
                    let variant =
                        Variant::with_decoys(writer.procedure, &[&fault], &drawn).unwrap();
                    assert!(variant.steps[2].text().contains(".[tests]"));
                    shared += usize::from(steps.contains(&2));
                }
                assert!((5..16).contains(&shared), "{shared}");
            },
        );
    }
}
