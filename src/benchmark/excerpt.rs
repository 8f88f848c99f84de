//! Writes some instances of one or more datasets as a dataset of their own, and names parts of one.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::choice::RATES;
use super::renewal::project_of;
use super::{
    Choice, Dataset, Instance, Manifest, OtherProjects, Pool, Proofs, Rates, Records, Selection,
    Shard, Writer, verify_or_refuse,
};
use crate::storage::store;
use crate::{Error, Result};

/// Datasets that have a project in common must have it from the same recipe.
pub(crate) struct Excerpt<'a> {
    /// At least one.
    pub instances: Vec<(&'a Dataset, &'a Instance)>,
    pub choice: Choice,
    pub rates: Option<&'a Rates>,
}

impl Pool {
    fn take_in(&mut self, other: Self) {
        self.hosts.extend(other.hosts);
        for world in other.worlds {
            let Some(own) = self.worlds.iter_mut().find(|own| own.id() == world.id()) else {
                self.worlds.push(world);
                continue;
            };
            let faults = Vec::from_iter(
                world
                    .faults
                    .into_iter()
                    .filter(|new| own.faults.iter().all(|old| old.id != new.id)),
            );
            let decoys = Vec::from_iter(
                world
                    .decoys
                    .into_iter()
                    .filter(|new| !own.decoys.contains(new)),
            );
            own.faults.extend(faults);
            own.decoys.extend(decoys);
        }
    }
}

impl Proofs {
    fn take_in(&mut self, other: Self) {
        // A run stands for a set of faults better than any reason why it needs none.
        let mut implied = other.implied;
        implied.retain(|key, _| !self.combinations.contains_key(key));
        for (key, run) in other.combinations {
            if let Entry::Vacant(vacant) = self.combinations.entry(key) {
                self.implied.remove(vacant.key());
                vacant.insert(run);
            }
        }
        self.implied.extend(implied);
        for (id, proof) in other.faults {
            let own = self.faults.entry(id).or_insert_with(|| proof.clone());
            own.alternatives.extend(proof.alternatives);
        }
        self.decoys.extend(other.decoys);
    }
}

fn joined<T: serde::Serialize + serde::de::DeserializeOwned>(
    path: &str,
    holders: &[&Dataset],
    take_in: fn(&mut T, T),
) -> Result<String> {
    let mut whole = store::read_json(&holders[0].folder.join(path))?;
    for other in &holders[1..] {
        take_in(&mut whole, store::read_json(&other.folder.join(path))?);
    }
    Ok(store::to_pretty_json(&whole))
}

impl Excerpt<'_> {
    /// `out` may hold an earlier excerpt, which it replaces, and no other dataset.
    pub fn write(self, out: &Path) -> Result<()> {
        let mut sources: BTreeMap<&Path, (&Dataset, BTreeSet<&str>)> = BTreeMap::new();
        for (dataset, instance) in &self.instances {
            let (_, repos) = sources
                .entry(&dataset.folder)
                .or_insert((dataset, BTreeSet::new()));
            repos.insert(&instance.repo);
        }
        let mut writer = Writer::new(out, &Vec::from_iter(sources.keys().copied()))?;
        if writer
            .earlier()
            .is_some_and(|earlier| !earlier.manifest.is_only_chosen)
        {
            return Err(Error::Input(format!(
                "{} holds a dataset that was generated there, and would be lost; name another folder",
                out.display()
            )));
        }
        let (first, one) = self.instances[0];
        let mut manifest = Manifest {
            choices: [&first.manifest.choices[..], &[self.choice]].concat(),
            is_only_chosen: true,
            generator: first.manifest.generator.clone(),
            disclosure: first.manifest.disclosure,
            retired: sources
                .values()
                .flat_map(|(dataset, _)| dataset.manifest.retired.clone())
                .collect(),
            ..Manifest::new(first.manifest.parameters_of(&one.repo).clone())
        };
        let (mut holders, mut rejected) = (BTreeMap::<&str, Vec<&Dataset>>::new(), Vec::new());
        for (dataset, repos) in sources.values() {
            let files = dataset
                .manifest
                .files
                .keys()
                .filter(|path| path.contains('/'));
            for path in
                files.filter(|path| project_of(path).is_none_or(|repo| repos.contains(repo)))
            {
                holders.entry(path).or_default().push(dataset);
            }
            for one in dataset.rejected()? {
                if repos.contains(&*one.repo) && !rejected.contains(&one) {
                    rejected.push(one);
                }
            }
            for repo in repos.iter().map(ToString::to_string) {
                let (licence, own) = (
                    dataset.manifest.licences.get(&repo),
                    dataset.manifest.parameters_of(&repo),
                );
                manifest
                    .licences
                    .extend(licence.map(|licence| (repo.clone(), licence.clone())));
                manifest
                    .other_parameters
                    .extend((*own != manifest.parameters).then(|| (repo, own.clone())));
            }
        }
        for (path, holders) in holders {
            match path.split('/').next().filter(|_| holders.len() > 1) {
                Some("pools") => {
                    writer.add(path.to_owned(), joined(path, &holders, Pool::take_in)?)?
                }
                Some("proofs") => {
                    writer.add(path.to_owned(), joined(path, &holders, Proofs::take_in)?)?
                }
                _ => writer.add_file(path.to_owned(), &holders[0].folder.join(path))?,
            }
        }
        if let Some(rates) = self.rates {
            writer.add(RATES.to_owned(), store::to_pretty_json(rates))?;
        }
        let by_id = BTreeMap::from_iter(
            self.instances
                .iter()
                .map(|(_, instance)| (&instance.id, *instance)),
        );
        let instances = Vec::from_iter(by_id.into_values().cloned());
        manifest.offered =
            Vec::from_iter(super::by_repo(&instances).into_keys().map(str::to_owned));
        let records = Records {
            manifest,
            instances,
            rejected,
        };
        writer.finish(records, OtherProjects::Drop)?;
        verify_or_refuse(out).map(drop)
    }
}

/// Has the dataset in `folder` know `selection` by this name, and returns how many instances that is now.
pub(crate) fn name_subset(folder: &Path, name: &str, selection: &Selection) -> Result<usize> {
    let dataset = verify_or_refuse(folder)?;
    if !store::is_plain_name(name)
        || selection.rests_on_a_subset()
        || *selection == Selection::default()
    {
        return Err(Error::input(
            "give the subset a plain name, and say what it has with --split, --repo, --id, --level, --per-project or --limit",
        ));
    }
    let count = selection.of(&dataset)?.len();
    let mut writer = Writer::new(folder, &[])?;
    writer.amend(|records| {
        drop(
            records
                .manifest
                .subsets
                .insert(name.to_lowercase(), selection.on(Shard::WHOLE)),
        )
    })?;
    Ok(count)
}
