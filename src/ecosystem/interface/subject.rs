//! The project whose documents are read, and whether a name means it.

use super::{Facts, Package};
use crate::text::shell;

/// What a repository or a distribution adds to a project's name.
const AFFIXES: &[&str] = &[
    "python", "python3", "py", "rust", "rs", "c", "dev", "cli", "main", "master",
];

/// The spelling under which registries compare names.
pub(crate) fn normalize_name(name: &str) -> String {
    let parts = name.split(['-', '_', '.']).filter(|part| !part.is_empty());
    Vec::from_iter(parts).join("-").to_lowercase()
}

fn without_affixes(name: &str) -> String {
    let name = normalize_name(name);
    let joined = String::from_iter(name.split('-').filter(|part| !AFFIXES.contains(part)));
    joined.strip_prefix("lib").unwrap_or(&joined).to_owned()
}

pub(crate) struct Subject<'a> {
    pub name: &'a str,
    pub facts: &'a Facts,
}

impl Subject<'_> {
    pub fn is_named(&self, name: &str) -> bool {
        normalize_name(name) == normalize_name(self.name)
    }

    /// Whether a package, repository or folder of this name is the project.
    pub fn is_packaged_as(&self, name: &str) -> bool {
        let name = name.split(['=', '[', '@']).next().unwrap_or(name);
        let bare = without_affixes(name);
        self.is_named(name) || !bare.is_empty() && bare == without_affixes(self.name)
    }

    /// Whether a list of system packages is there to install the project, and not what it needs.
    pub fn is_among(&self, packages: &[Package], is_compiled: bool) -> bool {
        let bare = without_affixes(self.name);
        let is_its_own = |package: &Package| {
            // A binding is named after the library that it needs.
            let is_wrapped_library = !is_compiled && package.name.starts_with("lib");
            without_affixes(&package.name).starts_with(&bare) && !is_wrapped_library
        };
        packages.iter().any(|package| self.is_named(&package.name))
            || packages.iter().all(is_its_own)
    }

    pub fn is_cloned_from(&self, url: &str) -> bool {
        let mut parts = url
            .trim_end_matches('/')
            .trim_end_matches(".git")
            .rsplit(['/', ':']);
        let (repository, owner) = (parts.next().unwrap_or(""), parts.next().unwrap_or(""));
        let path = format!("{owner}/{repository}").to_lowercase();
        self.is_packaged_as(repository)
            || self.facts.metadata.addresses.to_lowercase().contains(&path)
            || shell::placeholders(repository).next().is_some()
    }
}
