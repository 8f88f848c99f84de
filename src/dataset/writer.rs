//! Writes a dataset file by file, and its manifest last.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    CARD, Dataset, FOLDERS, INSTANCES, Instance, MANIFEST, Manifest, Proofs, REJECTED, Rejected,
    card, document_path, proofs_path, recipe_path,
};
use crate::output::{self, Claim};
use crate::recipe::{Project, Recipe};
use crate::source::Source;
use crate::{Result, digest, store};

/// What a dataset may hold besides its own records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Disclosure {
    /// Other people's documents.
    pub documents: bool,
    /// The names of the image's package hosts, which may be a company's own.
    pub hosts: bool,
}

/// What stands for a package host that is not disclosed.
const HIDDEN_HOST: &str = "[package host]";

/// Stages files out of sight, so that a kill leaves an earlier dataset in the folder whole.
pub(crate) struct Writer {
    folder: PathBuf,
    staging: PathBuf,
    files: BTreeMap<String, String>,
    hidden_hosts: BTreeSet<String>,
    _claim: Claim,
}

fn is_in_our_folders(path: &str) -> bool {
    store::stays_inside(path) && FOLDERS.iter().any(|folder| path.starts_with(folder))
}

/// Clients also name a registry by the domain above its hosts.
fn without_hosts(text: &str, hosts: &BTreeSet<String>) -> String {
    let domains = hosts
        .iter()
        .filter_map(|host| host.split_once('.'))
        .map(|(_, domain)| domain)
        .filter(|domain| domain.contains('.'));
    let mut names: Vec<&str> = hosts.iter().map(String::as_str).chain(domains).collect();
    names.sort_by_key(|name| std::cmp::Reverse(name.len()));
    names.iter().fold(text.to_owned(), |text, name| {
        text.replace(name, HIDDEN_HOST)
    })
}

impl Writer {
    pub fn new(folder: &Path) -> Result<Self> {
        let claim = output::claim(folder, "dataset")?;
        Ok(Self {
            folder: folder.to_owned(),
            staging: folder.join(".staging"),
            files: BTreeMap::new(),
            hidden_hosts: BTreeSet::new(),
            _claim: claim,
        })
    }

    fn add(&mut self, path: String, bytes: impl AsRef<[u8]>) -> Result<()> {
        store::write(&self.staging.join(&path), &bytes)?;
        self.files.insert(path, digest::of_bytes(bytes));
        Ok(())
    }

    fn add_file(&mut self, path: String, from: &Path) -> Result<()> {
        store::copy(from, &self.staging.join(&path))?;
        self.files.insert(path, digest::of_file(from)?);
        Ok(())
    }

    /// Takes over the recipes, proofs, documents and sources of another dataset.
    pub(super) fn add_files_of(&mut self, dataset: &Dataset) -> Result<()> {
        let mut paths = dataset
            .manifest
            .files
            .keys()
            .filter(|path| is_in_our_folders(path));
        paths.try_for_each(|path| self.add_file(path.clone(), &dataset.folder.join(path)))
    }

    /// Where a file is written that [`Writer::adopt`] will then take in.
    pub(super) fn staging(&self) -> &Path {
        &self.staging
    }

    pub(super) fn adopt(&mut self, path: String) -> Result<()> {
        let sha256 = digest::of_file(&self.staging.join(&path))?;
        self.files.insert(path, sha256);
        Ok(())
    }

    /// Adds a project's pinned recipe and its proofs, and its source if only this machine has it.
    pub fn add_project(
        &mut self,
        project: &Project,
        proofs: &Proofs,
        disclosure: Disclosure,
    ) -> Result<()> {
        let Project { name, checkout, .. } = project;
        let mut recipe = Recipe {
            source: checkout.source.clone(),
            sha256: Some(checkout.sha256.clone()),
            ..project.recipe.clone()
        };
        if recipe.source.is_local() {
            self.add_file(format!("sources/{name}.tar"), &checkout.archive)?;
            recipe.source = Source::Path(format!("../sources/{name}.tar"));
        }
        if disclosure.documents {
            self.add(
                document_path(name, &recipe.document),
                project.procedure.document().text(),
            )?;
        }
        self.add(recipe_path(name), recipe.to_toml())?;
        let mut proofs = proofs.clone();
        if !disclosure.hosts {
            self.hidden_hosts.append(&mut proofs.image.hosts);
        }
        self.add(
            proofs_path(name),
            without_hosts(&store::to_pretty_json(&proofs), &self.hidden_hosts),
        )
    }

    pub fn add_document_of(&mut self, instance: &Instance, text: &str) -> Result<()> {
        // Thousands of files are not worth a wait for the disk each; the manifest shows any loss.
        let path = super::stored_document_path(instance);
        let staged = self.staging.join(&path);
        fs_err::create_dir_all(staged.parent().unwrap_or(&self.staging))?;
        fs_err::write(staged, text)?;
        self.files.insert(path, digest::of_bytes(text));
        Ok(())
    }

    /// `manifest` gets its list of files here.
    pub fn finish(
        mut self,
        mut manifest: Manifest,
        mut instances: Vec<Instance>,
        mut rejected: Vec<Rejected>,
    ) -> Result<()> {
        instances.sort_by(|left, right| left.id.cmp(&right.id));
        rejected.sort_by(|left, right| left.repo.cmp(&right.repo));
        self.add(INSTANCES.to_owned(), store::to_json_lines(&instances))?;
        self.add(
            REJECTED.to_owned(),
            without_hosts(&store::to_json_lines(&rejected), &self.hidden_hosts),
        )?;
        self.add(CARD.to_owned(), card(&manifest, &instances, &rejected))?;
        let earlier = store::read_json::<Manifest>(&self.folder.join(MANIFEST))
            .map(|earlier| earlier.files)
            .unwrap_or_default();
        for path in self.files.keys() {
            let target = self.folder.join(path);
            fs_err::create_dir_all(target.parent().unwrap_or(&self.folder))?;
            fs_err::rename(self.staging.join(path), target)?;
        }
        for stale in earlier
            .keys()
            .filter(|path| is_in_our_folders(path) && !self.files.contains_key(*path))
        {
            fs_err::remove_file(self.folder.join(stale)).ok();
        }
        manifest.instances = Some(instances.into_iter().map(|instance| instance.id).collect());
        manifest.files = std::mem::take(&mut self.files);
        store::write(
            &self.folder.join(MANIFEST),
            store::to_pretty_json(&manifest),
        )
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        fs_err::remove_dir_all(&self.staging).ok();
    }
}
