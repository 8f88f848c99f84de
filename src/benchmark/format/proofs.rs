//! `proofs/NAME.json`, and a line of `rejected.jsonl`.

use std::collections::{BTreeMap, BTreeSet};

use super::instance::Fault;
use super::{record, stored_as};
use crate::benchmark::{self, Implied, Rejection};
use crate::execute::{self, Outcome};
use crate::fault::Place;
use crate::sandbox::{Image, Traffic};

record! {
    /// `proofs/NAME.json`, or `proofs/NAME@WORLD.json`.
    Proofs for benchmark::Proofs {
        image: Image,
        recipe: RecipeProof,
        /// What the packaging files alone suggest, in place of the steps.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        usual_install: Option<Run>,
        /// How many faults were proposed, tried or not.
        #[serde(default)]
        proposed: usize,
        /// By fault id.
        faults: BTreeMap<String, FaultProof>,
        /// By the faults' ids and then any decoys', each sorted, joined with `+`.
        combinations: BTreeMap<String, Run>,
        /// By the same keys, those that were not run. Where a fault fails first, its run stands for theirs.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        implied: BTreeMap<String, Implied>,
        /// By the decoys' ids, likewise: their run without any fault.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        decoys: BTreeMap<String, Run>,
    }
}

record! {
    RecipeProof for execute::RecipeProof {
        fresh: Run,
        resumed: Run,
        without_steps: Run,
    }
}

record! {
    FaultProof for benchmark::FaultProof {
        /// The fault alone, twice.
        runs: [Run; 2],
        /// With an invented package simply absent.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        package_absent: Option<Run>,
        /// With the fault's own fix, unless that gives back the recipe's steps.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        fixed: Option<Run>,
        /// With its command deleted. If this passes, the fault is removable.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        command_deleted: Option<Run>,
        /// With every step run whatever became of the one before, where that was asked for.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        carried_on: Option<Run>,
        /// With each alternative fix that passes.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        alternatives: BTreeMap<String, Run>,
        /// The step at which it fails, unless that is the check.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        symptom: Option<Place>,
    }
}

record! {
    /// A line of `rejected.jsonl`: a fault, or a combination of proven ones.
    Rejected for benchmark::Rejected {
        repo: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        world: Option<String>,
        reason: Rejection,
        explanation: String,
        faults: Vec<Fault>,
        run: Run,
    }
}

record! {
    Run for execute::Run {
        #[serde(flatten)]
        outcome: Outcome,
        /// The end of the last command's output.
        log: String,
        image: String,
        platform: String,
        /// After how many steps it was taken over from a snapshot, each time it was. New proofs leave it out, as they do the next.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        resumed_after: Vec<usize>,
        /// How long the start, each step that ran, and the check took.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        milliseconds: Vec<u64>,
        #[serde(default)]
        traffic: Traffic,
        /// Programs that the steps left running for the check. They ended with the container.
        #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
        left_running: BTreeSet<String>,
        /// Of the working recipe's first run: a step or the check read the document, and not to copy it.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        reads_document: bool,
    }
}

stored_as!(benchmark::Proofs => Proofs);
stored_as!(benchmark::Rejected => Rejected);
