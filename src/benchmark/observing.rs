//! Reads an instance's clues, and which of its faults hide which, from its project and its proofs.

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::{Clues, Hiding, Instance, Proofs};
use crate::ecosystem;
use crate::fault::{Fault, Files, Place, Step};
use crate::project::recipe::Project;

fn differing(published: &[String], steps: &[Step]) -> Vec<usize> {
    let published = Vec::from_iter(published.iter().map(String::as_str));
    let texts = Vec::from_iter(steps.iter().map(|step| step.passage.text.as_str()));
    let mut found = Vec::new();
    for change in capture_diff_slices(Algorithm::Myers, &published, &texts) {
        match change.as_tag_tuple() {
            (DiffTag::Equal, ..) => {}
            (DiffTag::Delete, _, new) => {
                found.extend((new.start < texts.len()).then_some(new.start))
            }
            (_, _, new) => found.extend(new),
        }
    }
    found
}

impl Clues {
    /// `files` are those of the project's workspace.
    pub fn observe(instance: &Instance, project: &Project, files: &Files, proofs: &Proofs) -> Self {
        let (key, steps) = (instance.whole().key(), &instance.steps);
        let alone = || Some(&proofs.faults.get(&key)?.runs[0]);
        let run = proofs.combinations.get(&key).or_else(alone);
        let commands = Vec::from_iter(steps.iter().map(Step::text));
        Self {
            differing: differing(&project.published_steps, steps),
            lacking: ecosystem::steps_with_missing_names(&commands, &project.checkout.facts, files),
            stops_at: run.and_then(|run| run.failed_step()),
        }
    }
}

impl Hiding {
    /// By where each of `faults` fails alone.
    pub fn among(faults: &[&Fault], proofs: &Proofs) -> Vec<Self> {
        let failure =
            |fault: &Fault| match proofs.faults.get(&fault.id).and_then(|proof| proof.symptom) {
                Some(place) => (place.step(), matches!(place, Place::Step(_))),
                None => (usize::MAX, true),
            };
        let hiding = |fault: &&Fault| {
            let later = faults
                .iter()
                .filter(|other| failure(other) > failure(fault));
            let hides = Vec::from_iter(later.map(|other| other.id.clone()));
            (!hides.is_empty()).then(|| Self {
                fault: fault.id.clone(),
                hides,
            })
        };
        Vec::from_iter(faults.iter().filter_map(hiding))
    }
}
