//! Writes a dataset into a folder that may hold an earlier one, and loses nothing of other people's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::card_notes::with_notes;
use super::disclosure::Redactor;
use super::renewal::Records;
use super::staging::Staging;
use super::{
    CARD, Dataset, Disclosure, INSTANCES, Instance, MANIFEST, Manifest, REJECTED, Stock, WorldName,
    card, document_path, further_document_path, is_record, pool_path, proofs_path, recipe_path,
};
use crate::project::recipe::{Project, Recipe};
use crate::project::source::Source;
use crate::storage::output::{self, OutputLock};
use crate::storage::{digest, store};
use crate::text::document::pages;
use crate::{Error, Result, limits};

const GIT_ATTRIBUTES: &str = "* -text\n\
    # `breakme diff` shows what changed in these.\n\
    *.jsonl linguist-generated\npools/** linguist-generated\nproofs/** linguist-generated\n";

/// What becomes of the projects that only the earlier dataset in the folder has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OtherProjects {
    Keep,
    /// For a copy of another dataset, in which they have no place.
    Refuse,
    /// For a choice of instances that are all on record elsewhere, in place of an earlier such choice.
    Drop,
}

pub(crate) struct Writer {
    folder: PathBuf,
    staging: Staging,
    files: BTreeMap<String, String>,
    earlier: Option<Records>,
    _lock: OutputLock,
}

fn read_earlier(folder: &Path) -> Result<Records> {
    let dataset = Dataset::open(folder)?;
    Ok(Records {
        rejected: dataset.rejected()?,
        manifest: dataset.manifest,
        instances: dataset.instances,
    })
}

fn recipe_at(path: &Path) -> Option<Recipe> {
    Recipe::from_toml(&store::read_text(path, limits::TEXT_BYTES).ok()?).ok()
}

impl Writer {
    /// `inputs` are the folders that the new dataset is made from.
    pub fn new(folder: &Path, inputs: &[&Path]) -> Result<Self> {
        output::require_apart(folder, inputs)?;
        let lock = output::lock(folder, "dataset")?;
        let staging = Staging::in_folder(folder)?;
        let earlier = folder
            .join(MANIFEST)
            .exists()
            .then(|| read_earlier(folder))
            .transpose();
        let writer = Self {
            folder: folder.to_owned(),
            staging,
            files: BTreeMap::new(),
            earlier: earlier.map_err(|error| {
                Error::Input(format!("the dataset that is there cannot be read, so it stays as it is: {error}; restore it, or name another folder"))
            })?,
            _lock: lock,
        };
        // Before any long work.
        [INSTANCES, REJECTED]
            .into_iter()
            .try_for_each(|path| writer.require_unedited(path))?;
        Ok(writer)
    }

    /// What the folder holds now.
    pub fn earlier(&self) -> Option<&Records> {
        self.earlier.as_ref()
    }

    pub(super) fn add(&mut self, path: String, bytes: impl AsRef<[u8]>) -> Result<()> {
        store::write(&self.staging.path.join(&path), &bytes)?;
        self.files.insert(path, digest::of_bytes(bytes));
        Ok(())
    }

    pub(super) fn add_file(&mut self, path: String, from: &Path) -> Result<()> {
        store::copy(from, &self.staging.path.join(&path))?;
        self.adopt(path)
    }

    /// Takes over the recipes, proofs, documents and sources of another dataset.
    pub(super) fn add_files_of(
        &mut self,
        dataset: &Dataset,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<()> {
        let mut paths = dataset
            .manifest
            .files
            .keys()
            .filter(|path| is_record(path))
            .filter(|path| is_wanted(path));
        paths.try_for_each(|path| self.add_file(path.clone(), &dataset.folder.join(path)))
    }

    /// Where a file is written that [`Writer::adopt`] will then take in.
    pub(super) fn staging(&self) -> &Path {
        &self.staging.path
    }

    pub(super) fn adopt(&mut self, path: String) -> Result<()> {
        let sha256 = digest::of_file(&self.staging.path.join(&path))?;
        self.files.insert(path, sha256);
        Ok(())
    }

    /// Adds a project's pinned recipe, its pool and proofs, and its source if only this machine has it.
    /// What is not disclosed, such as the `package_hosts` of this machine, is taken out of `stock`.
    pub fn add_project(
        &mut self,
        project: &Project,
        stock: &mut Stock,
        package_hosts: &BTreeSet<String>,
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
        if disclosure.has_document_of(&recipe.source) {
            for page in pages::split(project.procedure.document().text()) {
                let path = match page.file {
                    Some(file) => further_document_path(name, file),
                    None => document_path(name, &recipe.document),
                };
                self.add(path, page.text)?;
            }
        }
        self.add(recipe_path(name), recipe.to_toml())?;
        self.add(pool_path(name), store::to_pretty_json(&stock.pool))?;
        let redactor = Redactor::new(&match disclosure.hosts {
            true => BTreeSet::new(),
            false => package_hosts - &recipe.hosts,
        });
        for rejected in &mut stock.rejected {
            redactor.run(&mut rejected.run);
            rejected.explain();
        }
        for (world, proofs) in &mut stock.proofs {
            proofs.image.hosts.retain(|_| disclosure.hosts);
            proofs.runs_mut().for_each(|run| redactor.run(run));
            let name = WorldName {
                repo: name,
                world: world.as_deref(),
            };
            self.add(proofs_path(name), store::to_pretty_json(proofs))?;
        }
        Ok(())
    }

    pub fn add_document_of(&mut self, instance: &Instance, text: &str) -> Result<()> {
        // Thousands of files are not worth a wait for the disk each; the manifest shows any loss.
        let path = super::stored_document_path(instance);
        let staged = self.staging.path.join(&path);
        fs_err::create_dir_all(staged.parent().unwrap_or(&self.staging.path))?;
        fs_err::write(staged, text)?;
        self.files.insert(path, digest::of_bytes(text));
        Ok(())
    }

    /// Whether the file in the folder has anything in it that breakme did not write.
    fn is_edited(&self, path: &str) -> bool {
        let earlier = self.earlier.as_ref().map(|earlier| &earlier.manifest);
        digest::of_file(&self.folder.join(path)).is_ok_and(|found| {
            self.files.get(path) != Some(&found)
                && earlier.is_none_or(|earlier| {
                    earlier.files.get(path) != Some(&found) || earlier.annotated.contains(path)
                })
        })
    }

    fn require_unedited(&self, path: &str) -> Result<()> {
        match self.is_edited(path) {
            false => Ok(()),
            true => Err(Error::Input(format!(
                "{} is not as breakme wrote it, and would be lost, so nothing was written; restore it, move it away, or name another folder",
                self.folder.join(path).display()
            ))),
        }
    }

    /// A recipe that says the same stays as it is, with any comments.
    fn settle_recipes(&mut self, manifest: &mut Manifest) -> Result<()> {
        let paths = Vec::from_iter(
            self.files
                .keys()
                .filter(|path| path.starts_with("recipes/"))
                .cloned(),
        );
        for path in paths {
            let there = self.folder.join(&path);
            if recipe_at(&there)
                .is_some_and(|recipe| Some(recipe) == recipe_at(&self.staging.path.join(&path)))
            {
                manifest
                    .annotated
                    .extend(self.is_edited(&path).then(|| path.clone()));
                self.add_file(path, &there)?;
            }
        }
        Ok(())
    }

    fn add_card(&mut self, records: &mut Records) -> Result<()> {
        let card_of =
            |records: &Records| card(&records.manifest, &records.instances, &records.rejected);
        let fresh = card_of(records);
        if !self.is_edited(CARD) {
            return self.add(CARD.to_owned(), fresh);
        }
        let written = self.earlier.as_ref().map_or_else(|| fresh.clone(), card_of);
        let edited = store::read_text(&self.folder.join(CARD), limits::TEXT_BYTES)?;
        records.manifest.annotated.insert(CARD.to_owned());
        self.add(CARD.to_owned(), with_notes(&fresh, &written, &edited))
    }

    fn take_over_earlier(&self, records: &mut Records, others: OtherProjects) -> Result<()> {
        let Some(earlier) = &self.earlier else {
            return Ok(());
        };
        // An instance that came from format 1 has an id that its task does not give, and keeps it.
        let known = BTreeMap::from_iter(
            earlier
                .instances
                .iter()
                .map(|instance| (instance.task_id(), &instance.id)),
        );
        for instance in &mut records.instances {
            if let Some(id) = known.get(&instance.id) {
                instance.id.clone_from(id);
            }
        }
        let can_keep = others == OtherProjects::Keep
            && earlier.manifest.imported_from.is_none()
            && earlier.manifest.shard == records.manifest.shard;
        let own = records.projects();
        if can_keep {
            records.keep_the_rest_of(earlier);
        } else if let Some(other) = earlier
            .instances
            .iter()
            .find(|instance| !own.contains(&instance.repo) && others != OtherProjects::Drop)
        {
            return Err(Error::Input(format!(
                "{} holds a dataset with {}, which would be lost, so nothing was written; name another folder",
                self.folder.display(),
                other.repo
            )));
        }
        let manifest = &mut records.manifest;

        let is_kept = |path: &&String| {
            *path != CARD && !self.files.contains_key(*path) && manifest.files.contains_key(*path)
        };
        manifest.annotated = earlier
            .manifest
            .annotated
            .iter()
            .filter(is_kept)
            .cloned()
            .collect();
        Ok(())
    }

    /// Writes the dataset that is there again, after a `change` to its records.
    pub(super) fn amend(&mut self, change: impl FnOnce(&mut Records)) -> Result<Manifest> {
        let mut records = read_earlier(&self.folder)?;
        change(&mut records);
        self.write(records)
    }

    /// Takes these projects out of the dataset that is there.
    pub fn prune(&mut self, repos: &BTreeSet<String>) -> Result<()> {
        self.amend(|records| repos.iter().for_each(|repo| records.remove_project(repo)))
            .map(drop)
    }

    /// Writes the dataset, after which more projects can be added to it. The manifest gets its lists
    /// of files and instances here, and is returned.
    pub fn finish(&mut self, mut records: Records, others: OtherProjects) -> Result<Manifest> {
        records.manifest.files.clone_from(&self.files);
        records.manifest.annotated.clear();
        self.take_over_earlier(&mut records, others)?;
        self.settle_recipes(&mut records.manifest)?;
        self.write(records)
    }

    /// A clone must have the very bytes, whatever its `core.autocrlf`. Somebody's own file stays.
    fn add_git_attributes(&self) -> Result<()> {
        let path = self.folder.join(".gitattributes");
        match path.exists() {
            true => Ok(()),
            false => store::write(&path, GIT_ATTRIBUTES),
        }
    }

    fn write(&mut self, mut records: Records) -> Result<Manifest> {
        records.leave_out_retired();
        let listed = self
            .earlier
            .iter()
            .flat_map(|earlier| earlier.manifest.files.keys());
        let removed =
            listed.filter(|path| *path != CARD && !records.manifest.files.contains_key(*path));
        self.files
            .keys()
            .chain(removed)
            .try_for_each(|path| self.require_unedited(path))?;

        records
            .instances
            .sort_by(|left, right| left.id.cmp(&right.id));
        records
            .rejected
            .sort_by(|left, right| left.repo.cmp(&right.repo));
        self.add(
            INSTANCES.to_owned(),
            store::to_json_lines(&records.instances),
        )?;
        self.add(REJECTED.to_owned(), store::to_json_lines(&records.rejected))?;
        self.add_card(&mut records)?;
        let Records {
            mut manifest,
            instances,
            rejected,
        } = records;
        manifest.format = super::FORMAT;
        manifest.checksums = instances
            .iter()
            .map(|instance| (instance.id.clone(), instance.checksum()))
            .collect();
        manifest.instances = Some(
            instances
                .iter()
                .map(|instance| instance.id.clone())
                .collect(),
        );
        manifest.files.append(&mut self.files);
        store::write(
            &self.staging.path.join(MANIFEST),
            store::to_pretty_json(&manifest),
        )?;
        self.staging.move_into_place()?;
        self.add_git_attributes()?;
        self.earlier = Some(Records {
            manifest: manifest.clone(),
            instances,
            rejected,
        });
        Ok(manifest)
    }
}
