//! Writes a dataset file by file, and its manifest last.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{
    Dataset, FOLDERS, INSTANCES, Instance, MANIFEST, Manifest, Proofs, REJECTED, Rejected,
    document_path, proofs_path, recipe_path,
};
use crate::output::{self, Claim};
use crate::recipe::{Project, Recipe};
use crate::source::Source;
use crate::{Result, digest, store};

/// Stages files out of sight, so that a kill leaves an earlier dataset in the folder whole.
pub(crate) struct Writer {
    folder: PathBuf,
    staging: PathBuf,
    files: BTreeMap<String, String>,
    _claim: Claim,
}

fn is_in_our_folders(path: &str) -> bool {
    store::stays_inside(path) && FOLDERS.iter().any(|folder| path.starts_with(folder))
}

impl Writer {
    pub fn new(folder: &Path) -> Result<Self> {
        let claim = output::claim(folder, "dataset")?;
        Ok(Self {
            folder: folder.to_owned(),
            staging: folder.join(".staging"),
            files: BTreeMap::new(),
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
        with_document: bool,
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
        if with_document {
            self.add(
                document_path(name, &recipe.document),
                project.procedure.document().text(),
            )?;
        }
        self.add(recipe_path(name), recipe.to_toml())?;
        self.add(proofs_path(name), store::to_pretty_json(proofs))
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
        self.add(REJECTED.to_owned(), store::to_json_lines(&rejected))?;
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
