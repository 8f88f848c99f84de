//! What a folder or a git revision has besides its files.
//!
//! A pin is the hash of the files alone: a tag may be added to a commit later, and git carries no
//! empty folder to another machine. So this follows the end of the tar file, outside the hash.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::storage::cache::{Cache, CachePart};
use crate::storage::{digest, store};
use crate::{Error, Result, limits};

/// The file ends with this and the supplement's length.
const MARK: &str = "breakme-supplement:";
const LENGTH_DIGITS: usize = 12;
const FOOTER_BYTES: usize = MARK.len() + LENGTH_DIGITS;
/// tar reads whole blocks.
const BLOCK_BYTES: usize = 512;

#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Supplement {
    pub empty_folders: Vec<String>,
    /// The nearest that names a version.
    pub tag: Option<String>,
}

fn is_plain_path(path: &str) -> bool {
    path.split('/')
        .all(|name| !matches!(name, "" | "." | ".." | ".git"))
}

fn sha256_of(mut content: impl Read) -> io::Result<String> {
    let (mut hasher, mut chunk) = (Sha256::new(), vec![0; 1 << 16]);
    loop {
        match content.read(&mut chunk)? {
            0 => return Ok(hex::encode(hasher.finalize())),
            read => hasher.update(&chunk[..read]),
        }
    }
}

impl Supplement {
    /// A copy of `archive` in the cache with this at its end, unless there is nothing to add.
    pub fn append_to(&self, archive: PathBuf, cache: &Cache) -> Result<PathBuf> {
        if *self == Self::default() {
            return Ok(archive);
        }
        let mut text = store::to_json(self);
        let length = (text.len() + FOOTER_BYTES).next_multiple_of(BLOCK_BYTES);
        text += &" ".repeat(length - FOOTER_BYTES - text.len());
        let blobs = cache.part(CachePart::Blobs);
        let mut draft = store::draft(&blobs.join("new"))?;
        io::copy(&mut fs_err::File::open(archive)?, &mut draft)?;
        write!(draft, "{text}{MARK}{length:0LENGTH_DIGITS$}")?;
        let path = blobs.join(digest::of_file(draft.path())?);
        store::publish(draft, &path)?;
        Ok(path)
    }

    /// That of `archive`, and the hash of what comes before it.
    pub fn split_from(archive: &Path) -> Result<(Self, String)> {
        let mut file = fs_err::File::open(archive)?;
        let size = file.metadata()?.len();
        let mut tail = Vec::new();
        file.seek(SeekFrom::Start(size.saturating_sub(FOOTER_BYTES as u64)))?;
        Read::by_ref(&mut file)
            .take(FOOTER_BYTES as u64)
            .read_to_end(&mut tail)?;
        let Some(digits) = tail.strip_prefix(MARK.as_bytes()) else {
            return Ok((Self::default(), digest::of_file(archive)?));
        };
        let damaged = || Error::input("the end of the archive is damaged; get it again");
        let length = String::from_utf8_lossy(digits).parse::<u64>().ok();
        let possible = FOOTER_BYTES as u64..=size.min(limits::TEXT_BYTES);
        let length = length
            .filter(|length| possible.contains(length))
            .ok_or_else(damaged)?;
        file.rewind()?;
        let sha256 = sha256_of(Read::by_ref(&mut file).take(size - length))?;
        let read =
            serde_json::from_reader(io::BufReader::new(file.take(length - FOOTER_BYTES as u64)));
        let is_sound = |found: &Self| found.empty_folders.iter().all(|path| is_plain_path(path));
        Ok((read.ok().filter(is_sound).ok_or_else(damaged)?, sha256))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn appended(folder: &str) -> Result<(Supplement, String)> {
        let place = tempfile::tempdir().unwrap();
        let archive = place.path().join("a.tar");
        fs_err::write(&archive, "files").unwrap();
        let supplement = Supplement {
            empty_folders: vec![folder.to_owned()],
            tag: Some("v1".to_owned()),
        };
        let cache = Cache::at(&place.path().join("cache")).unwrap();
        Supplement::split_from(&supplement.append_to(archive, &cache).unwrap())
    }

    #[test]
    fn it_reads_back_and_leaves_the_hash_as_it_was() {
        let (found, sha256) = appended("var/log").unwrap();
        assert_eq!(
            (found.empty_folders, found.tag),
            (vec!["var/log".to_owned()], Some("v1".to_owned()))
        );
        assert_eq!(sha256, digest::of_bytes("files"));
    }

    #[test]
    fn a_folder_outside_the_checkout_is_refused() {
        assert!(appended("../up").is_err() && appended("/etc/x").is_err());
    }
}
