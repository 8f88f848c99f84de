//! Keeps a folder that came from someone else from leading to this machine's other files.

use std::io::ErrorKind;
use std::path::Path;

use walkdir::WalkDir;

use crate::{Error, Result};

/// Refuses a folder that holds a link to a place outside it, a pipe or a device.
pub(crate) fn require_self_contained(folder: &Path) -> Result<()> {
    let root = fs_err::canonicalize(folder).map_err(Error::input)?;
    for entry in WalkDir::new(folder).min_depth(1) {
        let entry = match entry {
            Ok(entry) => entry,
            // Another process may be at work in it.
            Err(cause)
                if cause.io_error().map(|cause| cause.kind()) == Some(ErrorKind::NotFound) =>
            {
                continue;
            }
            Err(cause) => return Err(Error::input(cause)),
        };
        let (kind, path) = (entry.file_type(), entry.path());
        let flaw = if kind.is_file() || kind.is_dir() {
            continue;
        } else if !kind.is_symlink() {
            "it is neither a file nor a folder; remove it"
        } else if path
            .canonicalize()
            .is_ok_and(|real| real.starts_with(&root))
        {
            continue;
        } else {
            "this link leads out of its folder; if you trust it, put a copy of its target in its place"
        };
        return Err(Error::input(flaw).at(path.display()));
    }
    Ok(())
}
