//! What a project's documents said in its earlier releases or commits.

use std::path::Path;

use regex::regex;

use super::{Checkout, GitHosts, Source, fetch, git, registry};
use crate::sandbox::Engine;
use crate::{Error, Result};

/// How many versions of each document are read from a repository.
const MOST_COMMITS: usize = 40;
/// Each release is a download, so these are taken: so many minor versions back.
const SERIES_BACK: [usize; 4] = [1, 2, 4, 8];

pub(crate) struct EarlierDocument {
    /// As a sentence names it: `release 1.2` or `commit 4f2a9c1`.
    pub version: String,
    pub path: String,
    pub text: String,
}

fn series(version: &str) -> Vec<&str> {
    Vec::from_iter(version.split('.').take(2))
}

/// A few of `versions`, which are newest first, that reach far back from `own`.
fn spread(mut versions: Vec<String>, own: &str) -> Vec<String> {
    versions.retain(|version| series(version) != series(own));
    versions.dedup_by(|older, newer| series(older) == series(newer));
    let mut places = Vec::from(SERIES_BACK.map(|back| back.min(versions.len())));
    places.dedup();
    let at = |place: usize| versions.get(place.checked_sub(1)?).cloned();
    Vec::from_iter(places.into_iter().filter_map(at))
}

/// Those at `paths`, and those from which such instructions are often moved.
fn documents_of(release: &Checkout, version: &str, paths: &[&str]) -> Vec<EarlierDocument> {
    let usual =
        regex!(r"(?i)^(?:docs?/)?(?:readme|contribut|develop|hacking|install)\w*\.(?:md|rst|txt)$");
    let found = release.facts.paths();
    let found = found.filter(|path| paths.contains(path) || usual.is_match(path));
    let document = |path: &str| {
        Some(EarlierDocument {
            version: format!("release {version}"),
            path: path.to_owned(),
            text: release.read(path).ok()?,
        })
    };
    Vec::from_iter(found.filter_map(document))
}

/// The newest first. A source that has no history, or will not show it, gives none. Its paths are
/// taken from `base`.
pub(crate) async fn earlier_documents(
    source: &Source,
    paths: &[&str],
    base: &Path,
    engine: &Engine,
) -> Result<Vec<EarlierDocument>> {
    let committed = async |folder: &Path, commit: &str| {
        let versions = git::versions_of(folder, commit, paths, MOST_COMMITS).await?;
        let document = |(commit, path, text)| EarlierDocument {
            version: format!("commit {commit}"),
            path,
            text,
        };
        Ok(Vec::from_iter(versions.into_iter().map(document)))
    };
    let found = async {
        match source {
            Source::Path(path) if base.join(path).join(".git").exists() => {
                committed(&base.join(path), "HEAD").await
            }
            Source::Git {
                url,
                revision: Some(commit),
            } => {
                let scratch = engine.cache().scratch()?;
                git::fetch_history(url, commit, scratch.path()).await?;
                committed(scratch.path(), commit).await
            }
            Source::Package {
                registry,
                name,
                version: Some(own),
            } => {
                let listed =
                    registry::earlier_versions(engine.sandbox().await?, registry, name, own);
                let mut documents = Vec::new();
                for version in spread(listed.await?, own) {
                    let release = Source::Package {
                        registry,
                        name: name.clone(),
                        version: Some(version.clone()),
                    };
                    match fetch(&release, None, base, GitHosts::Any, engine).await {
                        Ok(release) => documents.extend(documents_of(&release, &version, paths)),
                        // Not every release has a source archive.
                        Err(Error::Input(_)) => {}
                        Err(trouble) => return Err(trouble),
                    }
                }
                Ok(documents)
            }
            _ => Ok(Vec::new()),
        }
    };
    match found.await {
        Err(Error::Input(_)) => Ok(Vec::new()),
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn releases_are_taken_from_ever_older_series() {
        let taken = |versions: &str| {
            spread(
                versions.split_whitespace().map(str::to_owned).collect(),
                "3.1.2",
            )
        };
        assert_eq!(
            taken("3.1.1 3.0.3 3.0.2 2.3 2.2 2.1 2.0"),
            ["3.0.3", "2.3", "2.1", "2.0"]
        );
        assert_eq!(taken("3.1.1 3.0"), ["3.0"]);
        assert_eq!(taken(""), [""; 0]);
    }
}
