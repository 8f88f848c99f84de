//! An output folder: ours alone while we write, and never somebody's other files.

use std::fs::{File, TryLockError};
use std::path::Path;

use crate::{Error, Result, store};

const MARKER: &str = ".breakme";

/// Held while a command writes to a folder.
pub(crate) struct Claim {
    _lock: File,
}

/// Takes `folder` for output of one `kind`, if it is new, empty or already holds that kind.
pub(crate) fn claim(folder: &Path, kind: &str) -> Result<Claim> {
    fs_err::create_dir_all(folder).map_err(Error::input)?;
    let marker = folder.join(MARKER);
    let is_empty = fs_err::read_dir(folder)?.next().is_none();
    if is_empty {
        fs_err::write(&marker, format!("{kind}\n"))?;
    }
    if !store::read_text(&marker, 1024).is_ok_and(|found| found.trim() == kind) {
        return Err(Error::Input(format!(
            "{} holds files that are not a breakme {kind}; name a new or empty folder",
            folder.display()
        )));
    }
    let lock = File::open(&marker)?;
    match lock.try_lock() {
        Ok(()) => Ok(Claim { _lock: lock }),
        Err(TryLockError::WouldBlock) => Err(Error::Input(format!(
            "another breakme is writing to {}; wait for it or name another folder",
            folder.display()
        ))),
        Err(TryLockError::Error(cause)) => Err(Error::from(cause).at(marker.display())),
    }
}
