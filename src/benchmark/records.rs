//! The records beside the instances: the manifest, proofs and rejected candidates.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Choice, Disclosure, FaultProof, Instance, Parameters, Rejection, Retired, RetiredKind,
    Selection, Shard, WorldName,
};
use crate::execute::{RecipeProof, Run};
use crate::fault::Fault;
use crate::sandbox::Image;

pub(crate) const FORMAT: u32 = 2;

/// `dataset.json`, written last.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Manifest {
    pub format: u32,
    pub generator: String,
    /// The benchmark whose instances these are, if they are not ours.
    pub imported_from: Option<String>,
    pub parameters: Parameters,
    /// Of the projects that were generated with other parameters than the rest.
    pub other_parameters: BTreeMap<String, Parameters>,
    pub shard: Shard,
    /// The recipes of all shards.
    pub offered: Vec<String>,
    /// The recipes that gave nothing, with the reason.
    pub skipped: BTreeMap<String, String>,
    /// The recipes that trouble kept from giving all that they might.
    pub troubled: BTreeSet<String>,
    /// The recipes that were still being worked on when this was written.
    pub unfinished: BTreeSet<String>,
    pub disclosure: Option<Disclosure>,
    /// Of each recipe's source.
    pub licences: BTreeMap<String, String>,
    /// Instances of an earlier version that no longer reproduce, by id, with the reason.
    pub set_aside: BTreeMap<String, String>,
    /// By id or name, what is kept out of every later version.
    pub retired: BTreeMap<String, Retired>,
    /// Parts of it that have a name.
    pub subsets: BTreeMap<String, Selection>,
    /// How its instances were chosen against solvers, the earliest choice first.
    pub choices: Vec<Choice>,
    /// Nothing has been generated into it since, so that another choice may take its place.
    pub is_only_chosen: bool,
    /// Files with notes of somebody's own in them.
    pub annotated: BTreeSet<String>,
    /// The instances' ids, so that one that goes missing can be named.
    pub instances: Option<BTreeSet<String>>,
    /// By id, the hash of each instance's record, so that a changed label shows.
    pub checksums: BTreeMap<String, String>,
    /// The SHA-256 of every other file.
    pub files: BTreeMap<String, String>,
}

impl Manifest {
    /// The first release's runs do not name their recipes. Only its datasets can vouch for them.
    pub fn is_of_first_release(&self) -> bool {
        self.generator == "breakme 0.1.0"
    }

    pub fn parameters_of(&self, repo: &str) -> &Parameters {
        self.other_parameters.get(repo).unwrap_or(&self.parameters)
    }

    /// Of a whole dataset with no recipes or files yet.
    pub fn new(parameters: Parameters) -> Self {
        Self {
            format: FORMAT,
            generator: concat!("breakme ", env!("CARGO_PKG_VERSION")).to_owned(),
            imported_from: None,
            parameters,
            shard: Shard::WHOLE,
            offered: Vec::new(),
            skipped: BTreeMap::new(),
            troubled: BTreeSet::new(),
            unfinished: BTreeSet::new(),
            disclosure: None,
            licences: BTreeMap::new(),
            other_parameters: BTreeMap::new(),
            set_aside: BTreeMap::new(),
            retired: BTreeMap::new(),
            subsets: BTreeMap::new(),
            choices: Vec::new(),
            is_only_chosen: false,
            annotated: BTreeSet::new(),
            instances: None,
            checksums: BTreeMap::new(),
            files: BTreeMap::new(),
        }
    }

    pub fn has_retired_project(&self, repo: &str) -> bool {
        self.retired
            .get(repo)
            .is_some_and(|retired| retired.kind == RetiredKind::Project)
    }

    pub fn has_retired(&self, instance: &Instance) -> bool {
        self.retired
            .iter()
            .any(|(name, retired)| retired.covers(name, instance))
    }

    /// Why the instance with this id is gone, if it was retired.
    pub fn reason_for_retiring(&self, id: &str) -> Option<&str> {
        let mut all = self.retired.values();
        all.find(|retired| retired.instances.contains(id))
            .map(|retired| retired.reason.as_str())
    }
}

/// `proofs/NAME.json`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Proofs {
    pub image: Image,
    pub recipe: RecipeProof,
    /// What the packaging files alone suggest, in place of the steps.
    pub usual_install: Option<Run>,
    /// How many faults were proposed, tried or not.
    pub proposed: usize,
    /// By fault id.
    pub faults: BTreeMap<String, FaultProof>,
    /// By the faults' ids, sorted and joined with `+`.
    pub combinations: BTreeMap<String, Run>,
    /// By the same keys, those that were not run.
    pub implied: BTreeMap<String, super::Implied>,
    /// By the decoys' ids, likewise: their run without any fault.
    pub decoys: BTreeMap<String, Run>,
}

impl Proofs {
    pub(super) fn runs_mut(&mut self) -> impl Iterator<Item = &mut Run> {
        let RecipeProof {
            fresh,
            resumed,
            without_steps,
        } = &mut self.recipe;
        [fresh, resumed, without_steps]
            .into_iter()
            .chain(&mut self.usual_install)
            .chain(self.faults.values_mut().flat_map(FaultProof::runs_mut))
            .chain(self.combinations.values_mut())
            .chain(self.decoys.values_mut())
    }
}

/// A line of `rejected.jsonl`: a fault, or a combination of proven ones.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Rejected {
    pub repo: String,
    pub world: Option<String>,
    pub reason: Rejection,
    pub explanation: String,
    pub faults: Vec<Fault>,
    pub run: Run,
}

impl Rejected {
    pub fn new(name: WorldName<'_>, reason: Rejection, faults: &[&Fault], run: Run) -> Self {
        let mut rejected = Self {
            repo: name.repo.to_owned(),
            world: name.world.map(str::to_owned),
            reason,
            explanation: String::new(),
            faults: faults.iter().copied().cloned().collect(),
            run,
        };
        rejected.explain();
        rejected
    }

    /// Puts the reason and any trouble in words.
    pub(super) fn explain(&mut self) {
        let reason = self.reason;
        self.explanation = self.run.trouble().map_or_else(
            || reason.to_string(),
            |trouble| format!("{reason}: {trouble}"),
        );
    }
}
