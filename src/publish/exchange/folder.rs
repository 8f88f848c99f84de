//! An export's folder. A new export takes the place of the earlier one and of nothing else.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::benchmark::Ids;
use crate::project::source::pack;
use crate::storage::output::{self, OutputLock};
use crate::storage::{digest, store};
use crate::{Error, Result};

const CONTENTS: &str = ".breakme-export.json";
const STAGING: &str = ".staging";
/// A larger file is an archive or a program, of which there may be thousands, and goes by its size.
const LARGEST_HASHED: u64 = 1 << 20;

#[derive(Default, Serialize, Deserialize)]
struct Contents {
    instances: Ids,
    /// The fingerprint of each file that breakme wrote. It has two while one replaces the other.
    files: BTreeMap<String, BTreeSet<String>>,
}

pub(crate) struct ExportFolder {
    folder: PathBuf,
    /// Where the export is written.
    pub staging: PathBuf,
    earlier: Contents,
    _lock: OutputLock,
}

fn fingerprint(path: &Path) -> Option<String> {
    match path.metadata().ok()?.len() {
        size if size > LARGEST_HASHED => Some(format!("{size} bytes")),
        _ => Some(digest::of_file(path).unwrap_or_default()),
    }
}

/// The instances of the export in `folder`.
pub(crate) fn exported_ids(folder: &Path) -> Result<Ids> {
    let contents: Contents = store::read_json(&folder.join(CONTENTS)).map_err(|error| {
        Error::Input(format!(
            "{error}; name a folder that `breakme export` wrote"
        ))
    })?;
    Ok(contents.instances)
}

impl ExportFolder {
    pub fn lock(folder: &Path, kind: &str) -> Result<Self> {
        let lock = output::lock(folder, kind)?;
        let (staging, contents) = (folder.join(STAGING), folder.join(CONTENTS));
        fs_err::remove_dir_all(&staging).ok();
        let is_new = fs_err::read_dir(folder)?
            .flatten()
            .all(|entry| entry.file_name() == output::MARKER);
        if is_new {
            store::write(&contents, store::to_json(&Contents::default()))?;
        }
        let earlier = store::read_json::<Contents>(&contents).ok();
        let earlier =
            earlier.filter(|earlier| earlier.files.keys().all(|path| store::stays_inside(path)));
        let earlier = earlier.ok_or_else(|| {
            Error::Input(format!(
                "{} holds an export with no list of its files, so its answers could stay behind; remove it, or name another folder",
                folder.display()
            ))
        })?;
        fs_err::create_dir_all(&staging)?;
        Ok(Self {
            folder: folder.to_owned(),
            staging,
            earlier,
            _lock: lock,
        })
    }

    fn remove(&self, path: &str) {
        fs_err::remove_file(self.folder.join(path)).ok();
        // Only what is empty goes.
        for above in Path::new(path)
            .ancestors()
            .skip(1)
            .filter(|above| above.file_name().is_some())
        {
            fs_err::remove_dir(self.folder.join(above)).ok();
        }
    }

    /// Moves what was written into place, and removes the rest of the earlier export.
    pub fn finish(mut self, instances: Ids) -> Result<()> {
        let mut new = Contents {
            instances,
            files: BTreeMap::new(),
        };
        for entry in pack::walk(&self.staging, |_, _| true) {
            let path = entry?.path;
            let print = BTreeSet::from_iter(fingerprint(&self.staging.join(&path)));
            self.earlier
                .files
                .entry(path.clone())
                .or_default()
                .extend(print.clone());
            new.files.insert(path, print);
        }
        let both = &self.earlier;
        for (path, ours) in &both.files {
            let path = self.folder.join(path);
            if fingerprint(&path).is_some_and(|found| !ours.contains(&found)) {
                return Err(Error::Input(format!(
                    "{} is not as breakme wrote it, and would be lost, so nothing was written; move it away, or name another folder",
                    path.display()
                )));
            }
        }
        store::write(&self.folder.join(CONTENTS), store::to_json(both))?;
        both.files
            .keys()
            .filter(|path| !new.files.contains_key(*path))
            .for_each(|path| self.remove(path));
        for path in new.files.keys() {
            let target = self.folder.join(path);
            fs_err::create_dir_all(target.parent().unwrap_or(&self.folder))?;
            fs_err::rename(self.staging.join(path), target)?;
        }
        store::write(&self.folder.join(CONTENTS), store::to_json(&new))
    }
}

impl Drop for ExportFolder {
    fn drop(&mut self) {
        fs_err::remove_dir_all(&self.staging).ok();
    }
}
