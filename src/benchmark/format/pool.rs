//! `pools/NAME.json`.

use std::collections::BTreeSet;

use super::instance::Fault;
use super::{record, stored_as};
use crate::benchmark::{self, EarlierCommand, Refusal, Suggested, UpstreamSearch};
use crate::fault::{Decoy, World};

record! {
    /// `pools/NAME.json`: what is known about one recipe, from which its instances are selected.
    Pool for benchmark::Pool {
        /// Names the recipe, its source and the options that decide a proof. With another, nothing here holds.
        key: String,
        /// Names the recipe as its author wrote it, where the dataset's copy adds a version, hosts or a time limit.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        recipe: Option<String>,
        /// Those that the steps used besides the image's own.
        #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
        hosts: BTreeSet<String>,
        worlds: Vec<PoolWorld>,
        /// The ids of worlds whose corrected documents did not work.
        #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
        failed_worlds: BTreeSet<String>,
        /// The commands of earlier releases or commits, once they have been looked for.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        history: Option<Vec<EarlierCommand>>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        upstream: Option<UpstreamSearch>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        suggested: Option<Suggested>,
    }
}

record! {
    PoolWorld for benchmark::PoolWorld {
        /// Left out for the project as it is published. An instance names a world by its hash.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        world: Option<World>,
        /// All that are proven, in an instance or not.
        faults: Vec<Fault>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        decoys: Vec<Decoy>,
        /// Names the model, seed and prompts that gave a model's faults.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        asked: Option<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        refusals: Vec<Refusal>,
    }
}

stored_as!(benchmark::Pool => Pool);
