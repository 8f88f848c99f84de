//! Which processes use a cache, so that one can clear up after another that was killed.

use std::fs::File;
use std::path::{Path, PathBuf};

use crate::Result;
use crate::storage::store;

const LOCK: &str = "lock";

/// A process's folder in the cache, which holds its unfinished snapshots. The system gives up the
/// lock on it however the process ends.
pub(super) struct ProcessFolder {
    /// Labels the process's containers.
    pub name: String,
    pub folder: PathBuf,
    _lock: File,
}

impl ProcessFolder {
    pub fn new(part: &Path) -> Result<Self> {
        let name = format!("{:016x}", rand::random::<u64>());
        let folder = part.join(&name);
        // Locked before it has its name, or it could be taken for abandoned.
        let draft = store::draft(&folder.join(LOCK))?;
        draft.as_file().lock()?;
        let _lock = draft
            .persist(folder.join(LOCK))
            .map_err(std::io::Error::from)?;
        Ok(Self {
            name,
            folder,
            _lock,
        })
    }

    /// Those whose process has ended without clearing up.
    pub fn abandoned(part: &Path) -> Vec<Self> {
        let take_over = |entry: std::fs::DirEntry| {
            let folder = entry.path();
            let lock = File::options().write(true).open(folder.join(LOCK)).ok()?;
            lock.try_lock().ok()?;
            Some(Self {
                name: entry.file_name().into_string().ok()?,
                folder,
                _lock: lock,
            })
        };
        std::fs::read_dir(part)
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(take_over)
            .collect()
    }

    /// For when its containers are gone.
    pub fn forget(&self) {
        fs_err::remove_dir_all(&self.folder).ok();
    }
}
