//! An output folder: ours alone while we write, and never somebody's other files.

use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::Path;

use crate::{Error, Result, links, store};

const MARKER: &str = ".breakme";

/// Held while a command writes to a folder.
pub(crate) struct Claim {
    _lock: File,
}

/// Takes `folder` for output of one `kind`, if it is new, empty or already holds that kind.
pub(crate) fn claim(folder: &Path, kind: &str) -> Result<Claim> {
    fs_err::create_dir_all(folder).map_err(Error::of_named_path)?;
    let marker = folder.join(MARKER);
    let refusal = || {
        Error::Input(format!(
            "{} holds files that are not a breakme {kind}; name a new or empty folder",
            folder.display()
        ))
    };
    let is_new =
        fs_err::read_dir(folder)?.all(|entry| entry.is_ok_and(|entry| entry.file_name() == MARKER));
    if marker.is_symlink() || !is_new && !marker.is_file() {
        return Err(refusal());
    }
    let mut lock = store::open_lock(&marker).map_err(Error::of_named_path)?;
    lock.try_lock().map_err(|cause| match cause {
        TryLockError::WouldBlock => Error::Infrastructure(format!(
            "another breakme is writing to {}; wait for it or name another folder",
            folder.display()
        )),
        TryLockError::Error(cause) => Error::from(cause).at(marker.display()),
    })?;
    // A kill or a full disk may have left the marker empty.
    if is_new {
        let marked = lock
            .set_len(0)
            .and_then(|()| lock.write_all(format!("{kind}\n").as_bytes()));
        marked.map_err(|cause| Error::from(cause).at(marker.display()))?;
    } else if !store::read_text(&marker, 1024).is_ok_and(|found| found.trim() == kind) {
        return Err(refusal());
    }
    links::require_self_contained(folder)?;
    store::remove_drafts(folder);
    Ok(Claim { _lock: lock })
}
