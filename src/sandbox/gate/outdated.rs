//! Debian deletes a superseded update, so a recorded index can outlive the packages that it names.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;
use liblzma::read::XzDecoder;
use reqwest::Url;

use super::{Recording, Recordings};
use crate::Result;
use crate::ecosystem::DebianFile;

/// Holds the indexes that were forgotten. A snapshot or another run may still have their lists.
fn outdated(scope: &str) -> String {
    format!("{scope}/outdated")
}

fn outdated_key(key: &str, recording: &Recording) -> String {
    format!("{key}-{}", recording.body)
}

fn unpacked(path: &Path) -> io::Result<impl BufRead + use<>> {
    let mut file = BufReader::new(File::open(path)?);
    let reader: Box<dyn Read> = match file.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(file)),
        [0xfd, b'7', b'z', ..] => Box::new(XzDecoder::new(file)),
        _ => Box::new(file),
    };
    Ok(BufReader::new(reader))
}

impl Recordings {
    /// Whether this part of an index has been forgotten. A bundle still has it.
    pub(super) fn is_outdated(&self, scope: &str, key: &str, recording: &Recording) -> bool {
        let key = outdated_key(key, recording);
        self.read(&outdated(scope), &key).is_some()
    }

    fn debian_indexes(&self, scope: &str) -> Vec<(String, Recording, DebianFile)> {
        let index = |key: String| {
            let recording = self.read(scope, &key)?;
            let kind = DebianFile::at(Url::parse(&recording.url).ok()?.path())?;
            (kind != DebianFile::Package).then_some((key, recording, kind))
        };
        Vec::from_iter(self.keys(scope).into_iter().filter_map(index))
    }

    fn lists(&self, scope: &str, package: &str) -> bool {
        let indexes = self.debian_indexes(scope).into_iter();
        indexes
            .filter(|(.., kind)| *kind == DebianFile::PackageList)
            .filter_map(|(_, recording, _)| unpacked(&self.blob(&recording.body)?).ok())
            .any(|list| DebianFile::is_listed(package, list))
    }

    /// For the path of a package that its host lacks. Returns whether a recorded index named it,
    /// and sees to it that such an index is asked for again.
    pub(super) fn forget_indexes_naming(&self, scope: &str, package: &str) -> Result<bool> {
        let cache = self.without_bundle();
        let is_forgotten = || self.lists(&outdated(scope), package);
        if !(cache.lists(scope, package) || !is_forgotten() && self.lists(scope, package)) {
            return Ok(is_forgotten());
        }
        let indexes = [self, &cache].map(|recordings| recordings.debian_indexes(scope));
        for (key, recording, _) in indexes.iter().flatten() {
            self.add(&outdated(scope), &outdated_key(key, recording), recording)?;
            self.remove(scope, key);
        }
        Ok(true)
    }
}
