//! A tree of files as it once was, so that one container can stand in for several fresh ones.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io::{self, BufWriter, Seek, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// Differs after any change to a file, since no program can set the time of the last change.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp {
    is_folder: bool,
    bytes: u64,
    changed: (i64, i64),
}

impl From<Metadata> for Stamp {
    fn from(metadata: Metadata) -> Self {
        Self {
            is_folder: metadata.is_dir(),
            bytes: metadata.len(),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }
}

/// What a checkpoint covers.
pub(super) struct Tree {
    pub root: PathBuf,
    /// Folders that count even on a file system of their own. Paths are relative to the root.
    pub mounted: &'static [&'static str],
    pub left_alone: &'static [&'static str],
}

impl Tree {
    /// A folder comes before what is in it.
    fn list(&self) -> io::Result<BTreeMap<PathBuf, Stamp>> {
        let inner = self.mounted.iter().map(|folder| self.root.join(folder));
        let mut stamps = BTreeMap::new();
        for top in inner
            .filter(|folder| folder.is_dir())
            .chain([self.root.clone()])
        {
            let relative = |path: &Path| path.strip_prefix(&self.root).unwrap_or(path).to_owned();
            let walk = WalkDir::new(top)
                .min_depth(1)
                .same_file_system(true)
                .follow_root_links(false);
            let counts =
                |path: PathBuf| !self.left_alone.iter().any(|other| path == Path::new(other));
            for entry in walk
                .into_iter()
                .filter_entry(|entry| counts(relative(entry.path())))
            {
                let entry = entry?;
                let metadata = fs_err::symlink_metadata(entry.path())?;
                stamps.insert(relative(entry.path()), metadata.into());
            }
        }
        Ok(stamps)
    }
}

pub(super) struct Checkpoint {
    tree: Tree,
    /// It has no name, so nothing that runs later comes across it.
    archive: File,
    stamps: BTreeMap<PathBuf, Stamp>,
}

impl Checkpoint {
    pub fn take(tree: Tree) -> io::Result<Self> {
        let archive = tempfile::tempfile()?;
        let stamps = tree.list()?;
        let mut builder = tar::Builder::new(BufWriter::with_capacity(1 << 20, &archive));
        builder.follow_symlinks(false);
        builder.sparse(false);
        for name in stamps.keys() {
            let path = tree.root.join(name);
            if path.is_symlink() || path.is_file() || path.is_dir() {
                builder.append_path_with_name(path, name)?;
            }
        }
        builder.into_inner()?.flush()?;
        Ok(Self {
            tree,
            archive,
            stamps,
        })
    }

    /// Removes what is new, and puts back what was changed or removed.
    pub fn restore(&mut self) -> io::Result<()> {
        let (root, now) = (&self.tree.root, self.tree.list()?);
        for (name, stamp) in now.iter().rev() {
            match self.stamps.get(name) {
                Some(old) if old == stamp || old.is_folder && stamp.is_folder => {}
                _ if stamp.is_folder => fs_err::remove_dir(root.join(name))?,
                _ => fs_err::remove_file(root.join(name))?,
            }
        }
        self.archive.rewind()?;
        let mut archive = tar::Archive::new(&self.archive);
        archive.set_preserve_permissions(true);
        archive.set_preserve_ownerships(true);
        for entry in archive.entries_with_seek()? {
            let mut entry = entry?;
            let name = entry.path()?.into_owned();
            if now.get(&name) != self.stamps.get(&name) {
                entry.unpack(root.join(name))?;
            }
        }
        self.stamps = self.tree.list()?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn every_kind_of_change_is_undone_each_time() {
        let folder = tempfile::tempdir().unwrap();
        let shell = |script: &str| {
            let output = Command::new("bash")
                .args(["-ec", script])
                .current_dir(&folder)
                .output()
                .unwrap();
            assert!(output.status.success(), "{output:?}");
            String::from_utf8(output.stdout).unwrap()
        };
        let state = "ls -dF $(find . ! -path './logs/*' | sort); cat edited gone/file tool link";
        shell(
            "mkdir gone swapped logs; echo 1 | tee edited gone/file swapped/file tool; chmod +x tool; ln -s tool link",
        );
        let before = shell(state);
        let mut checkpoint = Checkpoint::take(Tree {
            root: folder.path().to_owned(),
            mounted: &[],
            left_alone: &["logs"],
        })
        .unwrap();
        for _ in 0..2 {
            shell(
                "sleep 0.02; echo 2 >edited; rm -r gone swapped; ln -s logs swapped; chmod -x tool; rm link; mkdir -p link/a new/b
                 echo 3 >>logs/file",
            );
            checkpoint.restore().unwrap();
            assert_eq!(shell(state), before);
        }
        assert_eq!(shell("cat logs/file"), "3\n3\n");
    }
}
