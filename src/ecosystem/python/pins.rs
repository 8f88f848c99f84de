//! The versions that a run downloaded, and how to get no later ones without a gate.

use std::collections::BTreeMap;

use pep440_rs::Version;
use regex::regex;

use crate::ecosystem::interface::normalize_name;
use crate::text::day::Day;

/// The normalized name and the version in the name of a wheel or a source distribution.
pub(super) fn release_of(file: &str) -> Option<(String, Version)> {
    let wheel = regex!(r"^([\w.]+)-([^-]+)-.+\.whl$");
    let source = regex!(r"^(\w[\w.-]*)-(\d[^-]*)\.(?:tar\.gz|tar\.bz2|zip)$");
    let parts = wheel.captures(file).or_else(|| source.captures(file))?;
    Some((normalize_name(&parts[1]), parts[2].parse().ok()?))
}

/// Notes the file at `path` among the `highest` versions, if it is a package's.
pub(crate) fn note_python_download(highest: &mut BTreeMap<String, String>, path: &str) {
    let file = path.rsplit('/').next().unwrap_or(path);
    let Some((name, version)) = release_of(file) else {
        return;
    };
    // A bound cannot have a local part, and admits any.
    let version = version.without_local();
    let known = highest.get(&name).and_then(|known| known.parse().ok());
    if known.is_none_or(|known: Version| known < version) {
        highest.insert(name, version.to_string());
    }
}

/// What holds Python's installers to the versions of a day, where no gate does.
pub(crate) struct PythonPins {
    /// The text of [`PythonPins::FILE`].
    pub constraints: String,
    day: Day,
}

impl PythonPins {
    pub const FILE: &str = "/etc/breakme-constraints.txt";

    pub fn new(highest: &BTreeMap<String, String>, day: Day) -> Self {
        let lines = highest
            .iter()
            .map(|(name, version)| format!("{name}<={version}\n"));
        Self {
            constraints: String::from_iter(lines),
            day,
        }
    }

    /// Adds its variables to those of a recipe, whose own constraints and day still hold.
    pub fn add_to(&self, variables: &mut BTreeMap<String, String>) {
        for name in ["PIP_CONSTRAINT", "PIP_BUILD_CONSTRAINT", "UV_CONSTRAINT"] {
            let files = variables.entry(name.to_owned()).or_default();
            *files = format!("{} {files}", Self::FILE).trim_end().to_owned();
        }
        let day = variables.entry("UV_EXCLUDE_NEWER".to_owned());
        day.or_insert_with(|| self.day.to_string());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_highest_version_of_each_package_is_its_bound() {
        let mut highest = BTreeMap::new();
        for path in [
            "/p/My_Tool-1.10+cpu-py3-none-any.whl",
            "/p/my-tool-1.9.tar.gz",
            "/p/other-2.0rc1.zip",
            "/archive/v1.0.tar.gz",
            "/simple/third/",
        ] {
            note_python_download(&mut highest, path);
        }
        let pins = PythonPins::new(&highest, "2024-01-31".parse().unwrap());
        assert_eq!(pins.constraints, "my-tool<=1.10\nother<=2.0rc1\n");
    }
}
