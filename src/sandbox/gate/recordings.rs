//! Recorded answers: one small file per request, and bodies stored once by content.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::cache::{Cache, Shelf};
use crate::{Result, digest, store};

/// An answer without its body. It holds no request header, cookie, user name or query.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Recording {
    pub url: String,
    pub status: u16,
    pub headers: BTreeMap<String, String>,
    /// The SHA-256 of the body.
    pub body: String,
}

/// The cache folder, after the bundle if there is one.
#[derive(Clone, Debug)]
pub(crate) struct Recordings {
    cache: PathBuf,
    bundle: Option<PathBuf>,
}

fn entry(root: &Path, scope: &str, key: &str) -> PathBuf {
    Shelf::Recordings
        .under(root)
        .join(scope)
        .join(format!("{key}.json"))
}

impl Recordings {
    pub fn new(cache: &Cache, bundle: Option<PathBuf>) -> Self {
        Self {
            cache: cache.root().to_owned(),
            bundle,
        }
    }

    fn roots(&self) -> impl Iterator<Item = &PathBuf> {
        self.bundle.iter().chain([&self.cache])
    }

    pub fn blob(&self, sha256: &str) -> Option<PathBuf> {
        let candidates = self
            .roots()
            .map(|root| Shelf::Blobs.under(root).join(sha256));
        candidates
            .filter(|_| digest::is_valid(sha256))
            .find(|path| path.is_file())
    }

    pub(super) fn new_blob(&self, sha256: &str) -> PathBuf {
        Shelf::Blobs.under(&self.cache).join(sha256)
    }

    pub(super) fn find(&self, scope: &str, key: &str) -> Option<(Recording, PathBuf)> {
        self.roots().find_map(|root| {
            let recording: Recording = store::read_json(&entry(root, scope, key)).ok()?;
            let body = self.blob(&recording.body)?;
            Some((recording, body))
        })
    }

    pub(super) fn add(&self, scope: &str, key: &str, recording: &Recording) -> Result<()> {
        store::write(&entry(&self.cache, scope, key), store::to_json(recording))
    }

    /// Copies a scope's recordings and their bodies into `bundle`, and counts them.
    pub fn copy_scope(&self, scope: &str, bundle: &Path) -> Result<usize> {
        let folders = self
            .roots()
            .filter_map(|root| fs_err::read_dir(Shelf::Recordings.under(root).join(scope)).ok());
        let names: std::collections::BTreeSet<_> = folders
            .flatten()
            .filter_map(|file| file.ok()?.file_name().into_string().ok())
            .collect();
        let mut copied = 0;
        for key in names.iter().filter_map(|name| name.strip_suffix(".json")) {
            let Some((recording, body)) = self.find(scope, key) else {
                continue;
            };
            let target = Shelf::Blobs.under(bundle).join(&recording.body);
            if !target.exists() {
                store::copy(&body, &target)?;
            }
            store::write(&entry(bundle, scope, key), store::to_json(&recording))?;
            copied += 1;
        }
        Ok(copied)
    }
}
