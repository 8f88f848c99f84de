//! The project whose documents are read: its name and files. No I/O.

use super::{Facts, normalize_name};
use crate::text::shell;

pub(crate) struct Subject<'a> {
    pub name: &'a str,
    pub facts: &'a Facts,
}

/// A name without the language or `lib` that a repository or a distribution adds to it.
fn core(name: &str) -> String {
    let name = normalize_name(name);
    let parts = name.split('-').filter(|part| {
        ![
            "python", "python3", "py", "rust", "rs", "c", "dev", "cli", "main", "master",
        ]
        .contains(part)
    });
    let joined: String = parts.collect();
    joined.strip_prefix("lib").unwrap_or(&joined).to_owned()
}

impl Subject<'_> {
    pub fn is_python(&self) -> bool {
        let is_packaged = self.facts.has_file("setup.py")
            || self.facts.has_file("PKG-INFO")
            || ["project", "build-system", "tool.poetry"]
                .iter()
                .any(|table| !self.facts.keys(table).is_empty());
        let is_native = [
            "CMakeLists.txt",
            "configure",
            "configure.ac",
            "meson.build",
            "Cargo.toml",
        ]
        .iter()
        .any(|file| self.facts.has_file(file));
        is_packaged || !is_native && self.facts.has_file("requirements.txt")
    }

    pub fn is_named(&self, name: &str) -> bool {
        normalize_name(name) == normalize_name(self.name)
    }

    /// Whether a package, repository or folder of this name is the project.
    pub fn is_packaged_as(&self, name: &str) -> bool {
        let name = name.split(['=', '[', '@']).next().unwrap_or(name);
        self.is_named(name) || !core(name).is_empty() && core(name) == core(self.name)
    }

    pub fn is_cloned_from(&self, url: &str) -> bool {
        let mut parts = url
            .trim_end_matches('/')
            .trim_end_matches(".git")
            .rsplit(['/', ':']);
        let (repository, owner) = (parts.next().unwrap_or(""), parts.next().unwrap_or(""));
        let path = format!("{owner}/{repository}").to_lowercase();
        let metadata = self
            .facts
            .text("PKG-INFO")
            .split("\n\n")
            .next()
            .unwrap_or("");
        let manifests = ["Cargo.toml", "configure.ac"].map(|file| self.facts.text(file));
        let is_declared = manifests
            .iter()
            .chain([&metadata])
            .any(|text| text.to_lowercase().contains(&path));
        self.is_packaged_as(repository)
            || is_declared
            || shell::placeholders(repository).next().is_some()
    }
}
