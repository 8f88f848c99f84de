//! Pinned projects: fetching, hashing and unpacking them.

mod checkout;
mod folder;
mod git;
mod licence;
pub(crate) mod pack;
mod registry;
mod spec;
mod unpack;

use std::io::BufWriter;
use std::path::{Path, PathBuf};

pub(crate) use checkout::Checkout;
pub(crate) use git::GitHosts;
pub(crate) use spec::Source;

use crate::ecosystem::{self, Facts};
use crate::sandbox::Engine;
use crate::storage::cache::{Cache, CachePart};
use crate::storage::{digest, store};
use crate::{Error, Result, limits, progress};

/// Gets `source`, with paths taken from `base`, and checks it against the hash that pins it.
pub(crate) async fn fetch(
    source: &Source,
    pinned: Option<&str>,
    base: &Path,
    hosts: GitHosts<'_>,
    engine: &Engine,
) -> Result<Checkout> {
    let cache = engine.cache().clone();
    // What a package's version turned out to be, so that it is found again without Docker.
    let memo = |source: &Source| {
        cache
            .part(CachePart::Recordings)
            .join("sources")
            .join(digest::of_value(source))
    };
    let known = pinned
        .map(str::to_owned)
        .or_else(|| store::read_json(&memo(source)).ok());
    let stored = known.and_then(|sha256| engine.recordings().blob(&sha256));
    tracing::debug!(%source, cached = stored.is_some(), "getting a source");
    let (source, archive) = match (source, stored) {
        // What is on this machine is read again: it may have been edited.
        (Source::Path(path), _) => (
            source.clone(),
            local_archive(&cache, &base.join(path)).await?,
        ),
        (_, Some(archive)) => (source.clone(), archive),
        _ if engine.is_frozen() => {
            return Err(Error::Infrastructure(format!(
                "{source} is not in the cache, and --frozen is set; use a bundle"
            )));
        }
        (Source::Git { url, revision }, None) => {
            let scratch = cache.scratch()?;
            let commit = git::check_out(url, revision.as_deref(), hosts, scratch.path())
                .await
                .map_err(|error| error.at(source))?;
            (
                Source::Git {
                    url: url.clone(),
                    revision: Some(commit),
                },
                pack_folder(
                    &cache,
                    scratch.path(),
                    &pack::list(scratch.path(), |_, _| true).map_err(|error| error.at(source))?,
                )?,
            )
        }
        (
            Source::Package {
                registry,
                name,
                version,
            },
            None,
        ) => {
            let fetched =
                registry::fetch(engine.sandbox().await?, registry, name, version.as_deref()).await;
            let (sha256, version) = fetched.map_err(|error| error.at(source))?;
            let source = Source::Package {
                registry,
                name: name.clone(),
                version: Some(version),
            };
            store::write(&memo(&source), store::to_json(&sha256))?;
            (source, cache.part(CachePart::Blobs).join(sha256))
        }
    };
    let (pinned, base) = (pinned.map(str::to_owned), base.to_owned());
    let open = move || {
        let sha256 = digest::of_file(&archive)?;
        if let Some(pinned) = pinned.filter(|pinned| *pinned != sha256) {
            if pins_whole_folder(&pinned, &source, &base, &cache) {
                progress::note(format_args!(
                    "note: {source} is pinned with files that it ignores; they are left out, and sha256 is now {sha256}"
                ));
                return Checkout::open(&cache, source, archive, sha256);
            }

            return Err(Error::Input(format!(
                "hash mismatch: {source} has sha256 {sha256}, but the recipe pins {pinned}. If the change is meant, update sha256"
            )));
        }
        Checkout::open(&cache, source, archive, sha256)
    };
    tokio::task::spawn_blocking(open)
        .await
        .map_err(|cause| Error::Infrastructure(cause.to_string()))?
}

/// The facts in a folder's own files, without walking what may be a home folder.
pub(crate) fn facts_at_top(folder: &Path) -> Facts {
    let names: Vec<String> = fs_err::read_dir(folder)
        .into_iter()
        .flatten()
        .filter_map(|entry| entry.ok()?.file_name().into_string().ok())
        .collect();
    let manifest = |name: &String| {
        Some((
            name.clone(),
            store::read_text(&folder.join(name), limits::MANIFEST_BYTES).ok()?,
        ))
    };
    let manifests = names
        .iter()
        .filter(|name| ecosystem::is_manifest(name))
        .filter_map(manifest)
        .collect();
    ecosystem::facts(
        names.into_iter().map(|name| (name, false)).collect(),
        manifests,
    )
}

/// The first recipes pin a folder together with the files that it ignores. Such a pin still shows
/// that nothing has changed.
fn pins_whole_folder(pinned: &str, source: &Source, base: &Path, cache: &Cache) -> bool {
    let sha256 = |folder: &Path| {
        let entries = pack::list(folder, |path, is_folder| {
            !folder::is_residue(path, is_folder)
        })?;
        Result::<_>::Ok(digest::of_file(packed(cache, folder, &entries)?.path())?)
    };
    matches!(source, Source::Path(path) if base.join(path).is_dir() && sha256(&base.join(path)).is_ok_and(|found| found == pinned))
}

async fn local_archive(cache: &Cache, path: &Path) -> Result<PathBuf> {
    match fs_err::metadata(path) {
        Ok(metadata) if metadata.is_dir() => {
            let entries = folder::project_files(path, cache).await;
            pack_folder(
                cache,
                path,
                &entries.map_err(|error| error.at(path.display()))?,
            )
        }
        Ok(_) => Ok(path.to_owned()),
        Err(cause) => Err(Error::Input(format!(
            "{cause}; a source is a folder, an archive, URL@REVISION, pypi:NAME==V, crate:NAME@V or deb:NAME=V"
        ))),
    }
}

fn packed(
    cache: &Cache,
    folder: &Path,
    entries: &[pack::Entry],
) -> Result<tempfile::NamedTempFile> {
    let draft = store::draft(&cache.part(CachePart::Blobs).join("new"))?;
    let mut packer = pack::Packer::new(BufWriter::new(draft), folder, "source/");
    entries.iter().try_for_each(|entry| packer.add(entry))?;
    Ok(packer
        .finish()?
        .into_inner()
        .map_err(std::io::IntoInnerError::into_error)?)
}

fn pack_folder(cache: &Cache, folder: &Path, entries: &[pack::Entry]) -> Result<PathBuf> {
    let draft = packed(cache, folder, entries)?;
    let path = cache
        .part(CachePart::Blobs)
        .join(digest::of_file(draft.path())?);
    store::publish(draft, &path)?;
    Ok(path)
}
