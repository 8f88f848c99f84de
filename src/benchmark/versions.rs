//! Versions of one dataset: what differs between two, and a new one without some instances.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};

use super::counterparts::FaultChanges;
use super::fields::{self, FieldChange};
use super::renewal::project_of;
use super::{
    CARD, Dataset, INSTANCES, Instance, OtherProjects, Pool, REJECTED, Records, Writer, pool_path,
    proofs_path, recipe_path,
};
use crate::Result;
use crate::storage::store;

#[derive(Debug, Serialize)]
pub(crate) struct Changes<'a> {
    /// Ids by project. An id is a hash of the task, so an instance with other edits is removed and added.
    pub added: BTreeMap<&'a str, Vec<&'a str>>,
    pub removed: BTreeMap<&'a str, Vec<&'a str>>,
    pub kept: usize,
    /// By project whose document has changed: the earlier and later id of instances with the same faults.
    pub carried: BTreeMap<&'a str, Vec<[&'a str; 2]>>,
    pub faults: BTreeMap<&'a str, FaultChanges<'a>>,
    /// Kept instances whose labels, split or other attributes differ.
    pub reclassified: Vec<&'a str>,
    /// By the ids of those, what differs.
    pub labels: BTreeMap<&'a str, Vec<FieldChange>>,
    /// By project, likewise.
    pub recipes: BTreeMap<&'a str, Vec<FieldChange>>,
    /// By project that has or had options of its own, likewise.
    pub options: BTreeMap<&'a str, Vec<FieldChange>>,
    /// Why each of the removed instances that were retired has gone.
    pub retired: BTreeMap<&'a str, &'a str>,
    /// Recipes, proofs, documents and sources that both have, with other content.
    pub files: Vec<&'a str>,
    /// Before and after.
    pub parameters: BTreeMap<String, [Value; 2]>,
}

fn by_id(dataset: &Dataset) -> BTreeMap<&str, &Instance> {
    dataset
        .instances
        .iter()
        .map(|instance| (instance.id.as_str(), instance))
        .collect()
}

fn only_in<'a>(
    own: &BTreeMap<&'a str, &'a Instance>,
    other: &BTreeMap<&str, &Instance>,
) -> BTreeMap<&'a str, Vec<&'a str>> {
    let mut projects: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (id, instance) in own.iter().filter(|(id, _)| !other.contains_key(*id)) {
        projects.entry(&instance.repo).or_default().push(id);
    }
    projects
}

impl<'a> Changes<'a> {
    pub fn between(earlier: &'a Dataset, later: &'a Dataset) -> Self {
        let (mut before, after) = (by_id(earlier), by_id(later));
        // An id of format 1 also hashed the labels, and changed with them.
        let proven = later
            .instances
            .iter()
            .filter(|instance| instance.imported.is_none());
        let by_task =
            BTreeMap::from_iter(proven.map(|instance| (instance.task_id(), instance.id.as_str())));
        for was in earlier
            .instances
            .iter()
            .filter(|was| !after.contains_key(was.id.as_str()))
        {
            if let Some(id) = by_task.get(&was.task_id()) {
                before.remove(was.id.as_str());
                before.insert(id, was);
            }
        }
        let kept = || {
            after
                .iter()
                .filter_map(|(id, now)| Some((*id, *before.get(id)?, *now)))
        };
        let files = later.manifest.files.iter().filter(|(path, sha256)| {
            ![CARD, INSTANCES, REJECTED].contains(&path.as_str())
                && earlier
                    .manifest
                    .files
                    .get(*path)
                    .is_some_and(|was| was != *sha256)
        });
        let [was, now] = [earlier, later].map(|dataset| json!(dataset.manifest.parameters));
        // A parameter that has its default may be left out.
        let names = [&was, &now]
            .into_iter()
            .filter_map(Value::as_object)
            .flat_map(|all| all.keys());
        let parameters = names.filter(|name| was[name] != now[name]);
        let (mut only_before, mut only_after) = (before.clone(), after.clone());
        let (mut carried, mut faults, earlier_projects) =
            (BTreeMap::new(), BTreeMap::new(), earlier.by_repo());
        for (repo, now) in later.by_repo() {
            let documents = |instances: &[&'a Instance]| {
                BTreeSet::from_iter(instances.iter().map(|instance| &instance.original_sha256))
            };
            let is_another_release =
                |was: &&Vec<&'a Instance>| documents(was).is_disjoint(&documents(&now));
            if let Some(was) = earlier_projects.get(repo).filter(is_another_release) {
                let changes = FaultChanges::between(was, &now);
                let pairs = changes.instances(was, &now);
                for [was, now] in &pairs {
                    only_before.remove(was);
                    only_after.remove(now);
                }
                carried.insert(repo, pairs);
                faults.insert(repo, changes);
            }
        }
        let labels: BTreeMap<_, _> = kept()
            .filter(|(_, was, now)| was != now)
            .map(|(id, was, now)| (id, fields::changes(was, now)))
            .collect();
        let recipes = later
            .manifest
            .files
            .keys()
            .filter(|path| path.starts_with("recipes/"))
            .filter_map(|path| {
                let repo = project_of(path)?;
                let [was, now] =
                    [earlier, later].map(|dataset| dataset.recipe_file(repo).read().ok());
                Some((repo, fields::changes(&was?, &now?)))
                    .filter(|(_, changes)| !changes.is_empty())
            });
        let retired = only_before
            .keys()
            .filter_map(|id| Some((*id, later.manifest.reason_for_retiring(id)?)));
        let has_own_options = |repo: &&str| {
            [earlier, later]
                .iter()
                .any(|dataset| dataset.manifest.other_parameters.contains_key(*repo))
        };
        let options = earlier_projects
            .keys()
            .copied()
            .filter(has_own_options)
            .map(|repo| {
                (
                    repo,
                    fields::changes(
                        earlier.manifest.parameters_of(repo),
                        later.manifest.parameters_of(repo),
                    ),
                )
            });
        Self {
            options: options.filter(|(_, changes)| !changes.is_empty()).collect(),
            reclassified: labels.keys().copied().collect(),
            labels,
            recipes: recipes.collect(),
            retired: retired.collect(),
            added: only_in(&only_after, &before),
            removed: only_in(&only_before, &after),
            carried,
            faults,
            kept: kept().count(),
            files: files.map(|(path, _)| path.as_str()).collect(),
            parameters: parameters
                .map(|name| (name.clone(), [was[name].clone(), now[name].clone()]))
                .collect(),
        }
    }

    /// Whether the earlier version says nothing of this instance's proof.
    pub fn touch(&self, instance: &Instance) -> bool {
        let own = BTreeSet::from([
            recipe_path(&instance.repo),
            proofs_path(instance.world_name()),
        ]);
        self.added
            .get(instance.repo.as_str())
            .is_some_and(|ids| ids.binary_search(&instance.id.as_str()).is_ok())
            || self.labels.contains_key(instance.id.as_str())
            || self.carried.contains_key(instance.repo.as_str())
            || self.files.iter().any(|path| own.contains(*path))
    }
}

/// Writes `dataset` to `out` without these instances, and says in its manifest why each has gone.
pub(crate) fn set_aside(
    dataset: &Dataset,
    reasons: &BTreeMap<String, String>,
    out: &Path,
) -> Result<()> {
    let mut writer = Writer::new(out, &[&dataset.folder])?;
    writer.add_files_of(dataset, |_| true)?;
    let drifted = dataset
        .instances
        .iter()
        .filter(|instance| reasons.contains_key(&instance.id));
    for path in BTreeSet::from_iter(drifted.map(|instance| pool_path(&instance.repo))) {
        // Its worlds are still needed, but no later generation may trust its proofs.
        if dataset.manifest.files.contains_key(&path) {
            let pool = Pool {
                key: String::new(),
                ..store::read_json(&dataset.folder.join(&path))?
            };
            writer.add(path, store::to_pretty_json(&pool))?;
        }
    }
    let mut manifest = dataset.manifest.clone();
    manifest.set_aside.extend(reasons.clone());
    let kept = dataset
        .instances
        .iter()
        .filter(|instance| !reasons.contains_key(&instance.id));
    let records = Records {
        manifest,
        instances: kept.cloned().collect(),
        rejected: dataset.rejected()?,
    };
    writer.finish(records, OtherProjects::Refuse).map(drop)
}
