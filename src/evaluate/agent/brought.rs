//! The local files that an agent file brings into its image.

use std::collections::BTreeSet;
use std::io::{BufWriter, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::project::source::pack::{self, Entry, Packer};
use crate::project::source::project_files;
use crate::storage::cache::Cache;
use crate::storage::digest;
use crate::{Error, Result};

#[derive(Debug)]
pub(crate) struct Brought {
    /// A tar file.
    pub archive: NamedTempFile,
    pub sha256: String,
}

/// The files of `path`, by where they are in the folder above it.
async fn entries(path: &Path, name: &str) -> Result<Vec<Entry>> {
    if path.is_file() {
        return Ok(Vec::from_iter(pack::entry(
            path.parent().unwrap_or(path),
            path,
        )?));
    }
    let (files, _) = project_files(path, &Cache::open()?).await?;
    let with_folder = |entry: Entry| Entry {
        path: format!("{name}/{}", entry.path),
        ..entry
    };
    Ok(Vec::from_iter(files.into_iter().map(with_folder)))
}

impl Brought {
    /// Each of `paths` goes under its last name. A folder leaves out what a project's does: ignored
    /// files, keys, and datasets and runs.
    pub(super) async fn pack(base: &Path, paths: &[String]) -> Result<Self> {
        let (archive, mut names) = (NamedTempFile::new()?, BTreeSet::new());
        let mut packer = Packer::new(BufWriter::new(archive.as_file()), base, "");
        for given in paths {
            let problem =
                |problem: &str| Error::Input(format!("`files` has {given}, which {problem}"));
            let named = base.join(given);
            let path = fs_err::canonicalize(&named)
                .map_err(|_| problem("is not there; paths start at the agent file's folder"))?;
            let own_name = path.file_name().unwrap_or_default().to_string_lossy();
            // A link keeps the name that the file gives it.
            let name = Path::new(given)
                .file_name()
                .map_or(own_name.clone(), |name| name.to_string_lossy());
            if !names.insert(name.to_string()) {
                return Err(problem(
                    "ends in the same name as another; list the folders above them",
                ));
            }
            let found = entries(&path, &own_name).await?;
            if found.is_empty() {
                return Err(problem(
                    "has only ignored files, keys or breakme's own output; name its files one by one",
                ));
            }
            for entry in found {
                let from = path.with_file_name(&entry.path);
                let inner = &entry.path[own_name.len()..];
                packer.add_from(
                    &from,
                    &Entry {
                        path: format!("{name}{inner}"),
                        ..entry.clone()
                    },
                )?;
            }
        }
        packer.finish()?.flush()?;
        Ok(Self {
            sha256: digest::of_file(archive.path())?,
            archive,
        })
    }
}
