//! SHA-256 names for content.

use std::io::{self, BufRead, BufReader};
use std::path::Path;

use serde::Serialize;
use sha2::{Digest, Sha256};

pub(crate) fn of_bytes(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

pub(crate) fn of_value(value: &impl Serialize) -> String {
    of_bytes(crate::storage::store::to_json(value))
}

/// Sixteen digits of [`of_value`], for ids that people read.
pub(crate) fn short(value: &impl Serialize) -> String {
    of_value(value)[..16].to_owned()
}

pub(crate) fn of_file(path: &Path) -> io::Result<String> {
    let mut reader = BufReader::with_capacity(1 << 16, fs_err::File::open(path)?);
    let mut hasher = Sha256::new();
    loop {
        let chunk = reader.fill_buf()?;
        if chunk.is_empty() {
            return Ok(hex::encode(hasher.finalize()));
        }
        hasher.update(chunk);
        let read = chunk.len();
        reader.consume(read);
    }
}

/// Digests become file names, so those from outside are checked first.
pub(crate) fn is_valid(digest: &str) -> bool {
    digest.len() == 64
        && digest
            .bytes()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}
