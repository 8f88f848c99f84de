//! What a new version of a dataset takes over from the one in its folder. No I/O.

use std::collections::{BTreeMap, BTreeSet};

use super::choice::RATES;
use super::{Instance, Manifest, Rejected, RetiredKind};

/// A dataset's records, apart from its projects' files.
pub(crate) struct Records {
    pub manifest: Manifest,
    pub instances: Vec<Instance>,
    pub rejected: Vec<Rejected>,
}

/// The project that a file of a dataset belongs to.
pub(super) fn project_of(path: &str) -> Option<&str> {
    match path.split_once('/')? {
        ("documents", rest) => rest.split('/').next(),
        ("pools" | "proofs" | "recipes" | "sources", file) => {
            file.rsplit_once('.')?.0.split('@').next()
        }
        _ => None,
    }
}

impl Records {
    /// With or without instances.
    pub fn projects(&self) -> BTreeSet<String> {
        let with_files = self
            .manifest
            .files
            .keys()
            .filter_map(|path| project_of(path));
        let with_instances = self.instances.iter().map(|instance| instance.repo.as_str());
        with_files
            .chain(with_instances)
            .map(str::to_owned)
            .collect()
    }

    /// For every version that is written, so that no generation brings one back.
    pub(super) fn leave_out_retired(&mut self) {
        for (name, retired) in self.manifest.retired.clone() {
            let is_gone = |instance: &mut Instance| retired.covers(&name, instance);
            let gone = Vec::from_iter(
                self.instances
                    .extract_if(.., is_gone)
                    .map(|instance| instance.id),
            );
            if let Some(own) = self.manifest.retired.get_mut(&name) {
                own.instances.extend(gone);
            }
            if retired.kind == RetiredKind::Project {
                self.remove_project(&name);
            }
        }
    }

    /// With its files, and all that the manifest says of it.
    pub(super) fn remove_project(&mut self, repo: &str) {
        let manifest = &mut self.manifest;
        self.instances.retain(|instance| instance.repo != repo);
        self.rejected.retain(|rejected| rejected.repo != repo);
        manifest
            .files
            .retain(|path, _| project_of(path) != Some(repo));
        manifest
            .annotated
            .retain(|path| project_of(path) != Some(repo));
        manifest
            .offered
            .retain(|name| name != repo || manifest.shard != super::Shard::WHOLE);
        manifest.other_parameters.remove(repo);
        manifest.licences.remove(repo);
        manifest.skipped.remove(repo);
        manifest.troubled.remove(repo);
        manifest.unfinished.remove(repo);
    }

    /// A project with instances here that a new try was to give again, and that trouble or a
    /// failure left with none.
    pub fn emptied_by(&self, manifest: &Manifest, instances: &[Instance]) -> Option<&str> {
        let given = BTreeSet::from_iter(instances.iter().map(|instance| &instance.repo));
        let is_emptied = |repo: &&String| {
            let has_failed =
                manifest.skipped.contains_key(*repo) || manifest.troubled.contains(*repo);
            !given.contains(repo)
                && (has_failed || given.is_empty() && manifest.offered.contains(repo))
        };
        self.instances
            .iter()
            .map(|instance| &instance.repo)
            .find(is_emptied)
            .map(String::as_str)
    }

    /// Adds all that `earlier` has on the projects that are not here, and any bundled files.
    pub(super) fn keep_the_rest_of(&mut self, earlier: &Self) {
        let (own, kept) = (self.projects(), &earlier.projects() - &self.projects());
        let (new, old) = (&mut self.manifest, &earlier.manifest);

        let of_new = own
            .iter()
            .map(|repo| (repo.clone(), new.parameters_of(repo).clone()));
        let of_kept = kept
            .iter()
            .map(|repo| (repo.clone(), old.parameters_of(repo).clone()));
        let mut parameters = BTreeMap::from_iter(of_new.chain(of_kept));
        if parameters.values().any(|own| *own == old.parameters) {
            new.parameters = old.parameters.clone();
        }
        parameters.retain(|_, own| *own != new.parameters);
        new.other_parameters = parameters;

        let is_untried = |repo: &String| !new.offered.contains(repo);
        let skipped = old.skipped.iter().filter(|(repo, _)| is_untried(repo));
        new.skipped
            .extend(skipped.map(|(repo, reason)| (repo.clone(), reason.clone())));
        new.troubled
            .extend(old.troubled.iter().filter(|repo| is_untried(repo)).cloned());
        new.unfinished.extend(
            old.unfinished
                .iter()
                .filter(|repo| is_untried(repo))
                .cloned(),
        );
        new.offered = Vec::from_iter(BTreeSet::from_iter(
            new.offered.iter().chain(&old.offered).cloned(),
        ));

        let licences = old.licences.iter().filter(|(repo, _)| kept.contains(*repo));
        new.licences
            .extend(licences.map(|(repo, licence)| (repo.clone(), licence.clone())));
        new.set_aside.extend(old.set_aside.clone());
        new.retired.extend(old.retired.clone());
        new.subsets.extend(old.subsets.clone());
        if !kept.is_empty() {
            new.choices.clone_from(&old.choices);
        }
        for instance in &self.instances {
            new.set_aside.remove(&instance.id);
        }
        for (path, sha256) in &old.files {
            let is_outdated = path == RATES && new.choices.is_empty();
            if project_of(path).is_none_or(|repo| kept.contains(repo)) && !is_outdated {
                new.files
                    .entry(path.clone())
                    .or_insert_with(|| sha256.clone());
            }
        }

        self.instances.extend(
            earlier
                .instances
                .iter()
                .filter(|instance| kept.contains(&instance.repo))
                .cloned(),
        );
        self.rejected.extend(
            earlier
                .rejected
                .iter()
                .filter(|rejected| kept.contains(&rejected.repo))
                .cloned(),
        );
    }
}
