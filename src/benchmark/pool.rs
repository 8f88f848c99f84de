//! What is known about one recipe, from which its instances are selected.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Dataset, Proofs, Rejected, WorldName, pool_path, proofs_path};
use crate::Result;
use crate::fault::{Decoy, DriftSite, Fault, World};
use crate::storage::{digest, store};
use crate::text::day::Day;

/// `pools/NAME.json`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Pool {
    /// Names the recipe, its source and the options that decide a proof. With another, nothing here holds.
    pub key: String,
    /// Names the recipe as its author wrote it, where the dataset's copy adds a version, hosts or a time limit.
    pub recipe: Option<String>,
    /// Those that the steps used besides the image's own.
    pub hosts: BTreeSet<String>,
    pub worlds: Vec<PoolWorld>,
    /// The ids of worlds whose corrected documents did not work.
    pub failed_worlds: BTreeSet<String>,
    /// None until it has been looked for, as are the next two.
    pub history: Option<Vec<EarlierCommand>>,
    pub upstream: Option<UpstreamSearch>,
    pub suggested: Option<Suggested>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct PoolWorld {
    /// None for the project as it is published.
    pub world: Option<World>,
    /// All that are proven, in an instance or not.
    pub faults: Vec<Fault>,
    pub decoys: Vec<Decoy>,
    /// Names the model, seed and prompts that gave a model's faults.
    pub asked: Option<String>,
    pub refusals: Vec<Refusal>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct EarlierCommand {
    /// As a sentence names it: `release 1.2` or `commit 4f2a9c1`.
    pub version: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct UpstreamSearch {
    /// The latest day that was tried.
    pub until: Day,
    pub found: Option<DriftSite>,
}

/// A model's drifts and decoys.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Suggested {
    /// As [`PoolWorld::asked`].
    pub asked: String,
    pub sites: Vec<DriftSite>,
    pub decoys: Vec<SuggestedDecoy>,
    pub refusals: Vec<Refusal>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct SuggestedDecoy {
    /// As the published documents have it.
    pub step: String,
    pub text: String,
}

/// A reply of a model's that could not be used, or a proposal of its that broke a rule and was not run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Refusal {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proposal: Option<String>,
    pub reason: String,
}

impl PoolWorld {
    pub fn id(&self) -> Option<String> {
        self.world.as_ref().map(World::id)
    }
}

/// A pool with the runs that it rests on.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stock {
    pub pool: Pool,
    /// By world.
    pub proofs: BTreeMap<Option<String>, Proofs>,
    pub rejected: Vec<Rejected>,
}

impl Stock {
    /// Puts all that is now known of one world in place of what was.
    pub fn replace_world(&mut self, world: PoolWorld, proofs: Proofs, rejected: Vec<Rejected>) {
        let id = world.id();
        self.pool.worlds.retain(|other| other.id() != id);
        self.pool.worlds.push(world);
        self.pool.worlds.sort_by_cached_key(PoolWorld::id);
        self.rejected.retain(|other| other.world != id);
        self.rejected.extend(rejected);
        self.rejected
            .sort_by(|left, right| left.world.cmp(&right.world));
        self.proofs.insert(id, proofs);
    }
}

impl Dataset {
    pub(super) fn unedited<T: DeserializeOwned>(&self, path: &str) -> Option<T> {
        let (file, listed) = (self.folder.join(path), self.manifest.files.get(path)?);
        digest::of_file(&file)
            .ok()
            .filter(|found| found == listed)?;
        store::read_json(&file).ok()
    }

    /// What it has on one of its worlds, to make further instances from.
    pub fn stock_of(&self, name: WorldName<'_>) -> Result<Stock> {
        let mut pool: Pool = self.unedited(&pool_path(name.repo)).unwrap_or_default();
        let world = name.world.map(str::to_owned);
        pool.worlds.retain(|own| own.id() == world);
        Ok(Stock {
            pool,
            proofs: [(world, self.proofs(name)?)].into(),
            rejected: Vec::new(),
        })
    }

    /// What it has on `repo` under this key, with those of `rejected` that are that project's.
    pub fn stock(&self, repo: &str, key: &str, rejected: &[Rejected]) -> Option<Stock> {
        let pool = self
            .unedited::<Pool>(&pool_path(repo))
            .filter(|pool| pool.key == key)?;
        let proofs = pool.worlds.iter().map(|own| {
            let id = own.id();
            let proofs = self.unedited(&proofs_path(WorldName {
                repo,
                world: id.as_deref(),
            }))?;
            Some((id, proofs))
        });
        Some(Stock {
            proofs: proofs.collect::<Option<_>>()?,
            rejected: Vec::from_iter(
                rejected
                    .iter()
                    .filter(|one| one.repo == repo && one.reason.lasts())
                    .cloned(),
            ),
            pool,
        })
    }
}
