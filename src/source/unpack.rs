//! Archives into folders. Nothing is written outside the folder, or past the limits.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use super::pack::within_limits;
use crate::{Error, Result};

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Input(format!("not a readable tar or zip archive ({cause})"))
}

/// Unpacks a zip file, or a tar file that is plain or compressed with gzip, xz or bzip2.
pub(super) fn unpack(archive: &Path, folder: &Path) -> Result<()> {
    let mut file = BufReader::new(fs_err::File::open(archive)?);
    let tar: Box<dyn Read> = match file.fill_buf()? {
        [b'P', b'K', 3, 4, ..] => {
            let mut zip = zip::ZipArchive::new(file).map_err(damaged)?;
            within_limits(
                zip.len(),
                zip.decompressed_size()
                    .and_then(|size| size.try_into().ok())
                    .unwrap_or(0),
            )?;
            return zip.extract(folder).map_err(damaged);
        }
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
        [0xfd, b'7', b'z', ..] => Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(file)),
        [b'B', b'Z', b'h', ..] => Box::new(bzip2::bufread::MultiBzDecoder::new(file)),
        _ => Box::new(file),
    };
    let mut bytes = 0_u64;
    for (entry, count) in tar::Archive::new(tar).entries().map_err(damaged)?.zip(1..) {
        let mut entry = entry.map_err(damaged)?;
        bytes = bytes.saturating_add(entry.size());
        within_limits(count, bytes)?;
        // Folders are made as needed: an archive's own may be read-only.
        let kind = entry.header().entry_type();
        if kind.is_file() || kind.is_symlink() || kind.is_hard_link() {
            entry
                .unpack_in(folder)
                .map_err(|cause| match cause.kind() {
                    std::io::ErrorKind::StorageFull => cause.into(),
                    _ => damaged(crate::error::with_causes(&cause)),
                })?;
        }
    }
    Ok(())
}
