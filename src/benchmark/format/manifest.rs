//! `dataset.json`.

use std::collections::{BTreeMap, BTreeSet};

use super::{record, stored_as};
use crate::benchmark::{self, Choice, Disclosure, Parameters, Retired, Selection, Shard};

record! {
    /// `dataset.json`, written last.
    Manifest for benchmark::Manifest {
        format: u32,
        generator: String,
        /// The benchmark whose instances these are, if they are not ours.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        imported_from: Option<String>,
        parameters: Parameters,
        /// Of the projects that were generated with other parameters than the rest.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        other_parameters: BTreeMap<String, Parameters>,
        shard: Shard,
        /// The recipes of all shards.
        offered: Vec<String>,
        /// The recipes that gave nothing, with the reason.
        skipped: BTreeMap<String, String>,
        /// The recipes that trouble kept from giving all that they might.
        #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
        troubled: BTreeSet<String>,
        /// The recipes that were still being worked on when this was written.
        #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
        unfinished: BTreeSet<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        disclosure: Option<Disclosure>,
        /// Of each recipe's source.
        #[serde(default)]
        licences: BTreeMap<String, String>,
        /// Instances of an earlier version that no longer reproduce, by id, with the reason.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        set_aside: BTreeMap<String, String>,
        /// By id or name, what is kept out of every later version.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        retired: BTreeMap<String, Retired>,
        /// Parts of it that have a name.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        subsets: BTreeMap<String, Selection>,
        /// How its instances were chosen against solvers, the earliest choice first.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        choices: Vec<Choice>,
        /// Nothing has been generated into it since, so that another choice may take its place.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_only_chosen: bool,
        /// Files with notes of somebody's own in them.
        #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
        annotated: BTreeSet<String>,
        /// The instances' ids, so that one that goes missing can be named.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        instances: Option<BTreeSet<String>>,
        /// By id, the hash of each instance's record, so that a changed label shows.
        #[serde(default)]
        checksums: BTreeMap<String, String>,
        /// The SHA-256 of every other file.
        files: BTreeMap<String, String>,
    }
}

stored_as!(benchmark::Manifest => Manifest);
