//! Whether a dataset was made from the recipes as they are now.

use std::collections::BTreeSet;
use std::path::Path;

use super::renewal::project_of;
use super::{Dataset, FindingKind, Pool, Verification, pool_path, recipe_path};
use crate::project::recipe::{Recipe, RecipeFile};
use crate::project::source::{self, Checkout, GitHosts, Source};
use crate::sandbox::Engine;
use crate::storage::digest;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Agreement {
    Same,
    NotInDataset,
    RecipeChanged,
    SourceChanged,
}

/// Without its pin, its comments, and where a local source lies.
pub(crate) fn recipe_identity(recipe: &Recipe) -> String {
    let source = match recipe.source.is_local() {
        true => Source::Path(String::new()),
        false => recipe.source.clone(),
    };
    digest::short(&Recipe {
        source,
        sha256: None,
        ..recipe.clone()
    })
}

/// git may change line endings in a checkout.
fn has_same_files(one: &Checkout, other: &Checkout) -> bool {
    let content = |checkout: &Checkout, path: &str| {
        let file = checkout.root.join(path);
        let target =
            fs_err::read_link(&file).map(|target| target.into_os_string().into_encoded_bytes());
        let bytes = target.or_else(|_| fs_err::read(&file)).ok()?;
        Some(
            regex::bytes::regex!("\r\n")
                .replace_all(&bytes, b"\n")
                .into_owned(),
        )
    };
    one.entries.len() == other.entries.len()
        && one.entries.iter().zip(&other.entries).all(|(own, theirs)| {
            (&own.path, own.is_link, own.is_executable)
                == (&theirs.path, theirs.is_link, theirs.is_executable)
                && content(one, &own.path) == content(other, &own.path)
        })
}

impl Dataset {
    /// It reads a local source, and fetches no other.
    pub async fn agreement_with(&self, file: &RecipeFile, engine: &Engine) -> Result<Agreement> {
        let own = file.read()?;
        if !self.manifest.files.contains_key(&recipe_path(&file.name)) {
            return Ok(Agreement::NotInDataset);
        }
        let copy = self.recipe_file(&file.name);
        let (stored, identity) = (copy.read()?, recipe_identity(&own));
        let as_written = || self.unedited::<Pool>(&pool_path(&file.name))?.recipe;
        let is_same = identity == recipe_identity(&stored) || as_written() == Some(identity);
        if !is_same || own.sha256.is_some() && own.sha256 != stored.sha256 {
            return Ok(Agreement::RecipeChanged);
        } else if !own.source.is_local() {
            return Ok(Agreement::Same);
        }
        let base = file.path.parent().unwrap_or(Path::new("."));
        let now = source::fetch(&own.source, None, base, GitHosts::Any, engine).await;
        let now = now.map_err(|error| error.at(file.path.display()))?;
        let is_same = stored.sha256.as_ref() == Some(&now.sha256)
            || has_same_files(&now, &copy.load_from_dataset(engine).await?.checkout);
        Ok(if is_same {
            Agreement::Same
        } else {
            Agreement::SourceChanged
        })
    }

    /// Whether its records of a project are whole, and as breakme wrote them.
    pub fn is_settled(&self, repo: &str) -> bool {
        let manifest = &self.manifest;
        let mut own = manifest
            .files
            .iter()
            .filter(|(path, _)| project_of(path) == Some(repo));
        !manifest.troubled.contains(repo)
            && !manifest.unfinished.contains(repo)
            && self
                .unedited::<Pool>(&pool_path(repo))
                .is_some_and(|pool| !pool.key.is_empty())
            && own.all(|(path, sha256)| {
                digest::of_file(&self.folder.join(path)).is_ok_and(|found| found == *sha256)
            })
    }

    /// Its projects that none of `files` is for.
    pub fn projects_without(&self, files: &[RecipeFile]) -> BTreeSet<&str> {
        let all = self
            .manifest
            .files
            .keys()
            .filter_map(|path| project_of(path));
        all.filter(|repo| files.iter().all(|file| file.name != *repo))
            .collect()
    }

    /// Finds each recipe that was changed, added or removed since the dataset was generated.
    pub async fn verify_recipes(
        &self,
        files: &[RecipeFile],
        engine: &Engine,
        report: &mut Verification,
    ) -> Result<()> {
        self.require_proofs()?;
        let manifest = &self.manifest;
        let mut found = Vec::new();
        for file in manifest
            .shard
            .of(files.to_vec())
            .iter()
            .filter(|file| !manifest.has_retired_project(&file.name))
        {
            let problem = match self.agreement_with(file, engine).await {
                Ok(Agreement::Same) if manifest.unfinished.contains(&file.name) => {
                    "its generation was interrupted".to_owned()
                }
                Ok(Agreement::Same) => continue,
                Ok(Agreement::NotInDataset) => match manifest.skipped.get(&file.name) {
                    Some(reason) => {
                        format!("it gave nothing ({reason}), so mend, remove or retire it")
                    }
                    None => "it is not in the dataset".to_owned(),
                },
                Ok(Agreement::RecipeChanged) => "it has changed".to_owned(),
                Ok(Agreement::SourceChanged) => "its source has changed".to_owned(),
                Err(Error::Input(problem)) => {
                    found.push(problem);
                    continue;
                }
                Err(other) => return Err(other),
            };
            found.push(format!(
                "{}: {problem}; run `breakme generate` again",
                file.path.display()
            ));
        }
        let removed = self.projects_without(files).into_iter();
        found.extend(removed.map(|repo| {
            format!("{repo}: its recipe is gone; restore it, or run `breakme generate --prune`")
        }));
        report.findings.extend(
            found
                .into_iter()
                .map(|message| FindingKind::Outdated.found(message)),
        );
        Ok(())
    }
}
