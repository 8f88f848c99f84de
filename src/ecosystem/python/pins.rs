//! The versions that a run downloaded.

use pep440_rs::Version;
use regex::regex;

use crate::ecosystem::interface::normalize_name;

/// The normalized name and the version in the name of a wheel or a source distribution.
pub(super) fn release_of(file: &str) -> Option<(String, Version)> {
    let wheel = regex!(r"^([\w.]+)-([^-]+)-.+\.whl$");
    let source = regex!(r"^(\w[\w.-]*)-(\d[^-]*)\.(?:tar\.gz|tar\.bz2|zip)$");
    let parts = wheel.captures(file).or_else(|| source.captures(file))?;
    Some((normalize_name(&parts[1]), parts[2].parse().ok()?))
}
