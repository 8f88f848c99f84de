//! The cache folder: downloads, recordings, run results and snapshots.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::{digest, store};
use crate::{Error, Result};

/// A part of the cache. Nothing else in the folder is ours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum CachePart {
    /// Source archives and recorded bodies, named by SHA-256.
    Blobs,
    /// What the gate was asked and answered, a folder per recipe.
    Recordings,
    /// The package hosts of other images that the user's own recipes have named.
    Hosts,
    /// Unpacked sources and their scrubbed archives.
    Checkouts,
    /// Which instances each export had, a folder per dataset.
    Exports,
    /// Fresh instances that were drawn from pools, a folder per dataset.
    Instances,
    /// What models answered.
    Replies,
    Runs,
    Snapshots,
    Scratch,
    /// A folder for each process that has containers.
    Processes,
}

impl CachePart {
    /// What can be made again with the same result.
    pub const DERIVED: [Self; 6] = [
        Self::Checkouts,
        Self::Instances,
        Self::Runs,
        Self::Snapshots,
        Self::Scratch,
        Self::Processes,
    ];
    /// What cannot be had again for sure.
    pub const RECORDED: [Self; 5] = [
        Self::Blobs,
        Self::Recordings,
        Self::Hosts,
        Self::Replies,
        Self::Exports,
    ];

    pub fn under(self, root: &Path) -> PathBuf {
        root.join(format!("{self}-v1"))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Cache {
    root: PathBuf,
}

impl Cache {
    /// `BREAKME_CACHE`, or the user's cache folder.
    pub fn open() -> Result<Self> {
        let named = std::env::var_os("BREAKME_CACHE")
            .filter(|path| !path.is_empty())
            .map(PathBuf::from);
        let root = named
            .or_else(|| Some(dirs::cache_dir()?.join("breakme")))
            .ok_or_else(|| Error::input("there is no home folder; set BREAKME_CACHE"))?;
        Self::at(&root)
    }

    pub fn at(root: &Path) -> Result<Self> {
        fs_err::create_dir_all(root).map_err(|cause| {
            let message = format!("{cause}; set BREAKME_CACHE to a writable folder");
            Error::of_named_path(cause).reworded(message)
        })?;
        Ok(Self {
            root: fs_err::canonicalize(root)?,
        })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn part(&self, part: CachePart) -> PathBuf {
        part.under(&self.root)
    }

    pub fn scratch(&self) -> Result<tempfile::TempDir> {
        fs_err::create_dir_all(self.part(CachePart::Scratch))?;
        Ok(tempfile::tempdir_in(self.part(CachePart::Scratch))?)
    }

    /// Names this folder in container labels.
    pub fn id(&self) -> String {
        digest::short(&self.root.to_string_lossy())
    }

    /// Every process that uses the cache holds this file's shared lock.
    pub fn lock_file(&self) -> Result<File> {
        Ok(store::open_lock(&self.root.join("lock"))?)
    }
}
