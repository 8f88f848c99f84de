//! The layout of a Debian archive.

use std::io::BufRead;

/// What a path of an archive holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DebianFile {
    Package,
    /// A list of packages, which may be compressed.
    PackageList,
    /// Any other part of the index, such as the one that has the lists' hashes.
    OtherIndex,
}

impl DebianFile {
    pub fn at(path: &str) -> Option<Self> {
        let name = path.rsplit('/').next()?;
        let is_in_suite = path.contains("/dists/");
        match name.split('.').next()? {
            _ if name.ends_with(".deb") => Some(Self::Package),
            "Packages" => Some(Self::PackageList),
            _ if is_in_suite && path.contains("/binary-") => Some(Self::PackageList),
            "InRelease" | "Release" => Some(Self::OtherIndex),
            _ => is_in_suite.then_some(Self::OtherIndex),
        }
    }

    /// Whether a list names the package at `path`.
    pub fn is_listed(path: &str, list: impl BufRead) -> bool {
        list.split(b'\n').map_while(Result::ok).any(|line| {
            let file = line.strip_prefix(b"Filename: ");
            let file = file.and_then(|file| str::from_utf8(file).ok());
            file.is_some_and(|file| path.ends_with(&format!("/{}", file.trim_start_matches("./"))))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::DebianFile::{self, OtherIndex, Package, PackageList};

    #[test]
    fn files_are_told_by_their_paths() {
        for (path, kind) in [
            ("/debian/pool/main/a/a_1_all.deb", Some(Package)),
            (
                "/dists/a/main/binary-all/by-hash/SHA256/0",
                Some(PackageList),
            ),
            ("/flat/Packages.xz", Some(PackageList)),
            ("/debian/dists/a/InRelease", Some(OtherIndex)),
            ("/simple/a/", None),
        ] {
            assert_eq!(DebianFile::at(path), kind, "{path}");
        }
    }
}
