//! A project's file names, the text of its packaging files, and what those say.

use std::collections::{BTreeMap, BTreeSet};

/// What every ecosystem's packaging says in some way.
#[derive(Clone, Debug, Default)]
pub(crate) struct Metadata {
    pub name: Option<String>,
    pub version: Option<String>,
    /// Each statement of its licence, the most binding first.
    pub licences: Vec<String>,
    /// A looser name for its licence, from a list of categories.
    pub licence_category: Option<String>,
    /// Normalized names, optional ones included.
    pub dependencies: BTreeSet<String>,
    /// Text in which it gives the address of its repository.
    pub addresses: String,
}

impl Metadata {
    pub fn complete_with(&mut self, other: Self) {
        self.name = self.name.take().or(other.name);
        self.version = self.version.take().or(other.version);
        self.licences.extend(other.licences);
        self.licence_category = self.licence_category.take().or(other.licence_category);
        self.dependencies.extend(other.dependencies);
        self.addresses += &format!("{}\n", other.addresses);
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Facts {
    /// Each path, and whether it is executable.
    files: BTreeMap<String, bool>,
    manifests: BTreeMap<String, String>,
    /// The manifests that are TOML.
    tables: BTreeMap<String, toml::Value>,
    /// The folders below the root that have packaging files, each with whether those make it a
    /// project of its own.
    pub(in crate::ecosystem) packaged_folders: BTreeMap<String, bool>,
    pub metadata: Metadata,
}

fn below<T: Clone>(by_path: &BTreeMap<String, T>, folder: &str) -> BTreeMap<String, T> {
    let prefix = format!("{folder}/");
    let inside = by_path.range(prefix.clone()..);
    inside
        .map_while(|(path, value)| Some((path.strip_prefix(&prefix)?.to_owned(), value.clone())))
        .collect()
}

impl Facts {
    /// With no metadata yet.
    pub(in crate::ecosystem) fn new(
        files: BTreeMap<String, bool>,
        manifests: BTreeMap<String, String>,
    ) -> Self {
        let tables = manifests
            .iter()
            .filter(|(path, _)| path.ends_with(".toml"))
            .filter_map(|(path, text)| Some((path.clone(), toml::from_str(text).ok()?)))
            .collect();
        Self {
            files,
            manifests,
            tables,
            packaged_folders: BTreeMap::new(),
            metadata: Metadata::default(),
        }
    }

    /// As if `folder` were the root, with no metadata yet.
    pub(in crate::ecosystem) fn within(&self, folder: &str) -> Self {
        Self::new(below(&self.files, folder), below(&self.manifests, folder))
    }

    pub(in crate::ecosystem) fn into_files(
        self,
    ) -> (BTreeMap<String, bool>, BTreeMap<String, String>) {
        (self.files, self.manifests)
    }

    pub fn has_packaging_in(&self, folder: &str) -> bool {
        self.packaged_folders.contains_key(folder)
    }

    pub fn has_project_in(&self, folder: &str) -> bool {
        self.packaged_folders.get(folder) == Some(&true)
    }

    pub fn manifests(&self) -> &BTreeMap<String, String> {
        &self.manifests
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    pub fn has_file(&self, path: &str) -> bool {
        self.files.contains_key(path.trim_start_matches("./"))
    }

    pub fn has_any_file(&self, paths: &[&str]) -> bool {
        paths.iter().any(|path| self.has_file(path))
    }

    pub fn has_folder(&self, path: &str) -> bool {
        let prefix = format!("{}/", path.trim_start_matches("./").trim_end_matches('/'));
        self.files
            .range(prefix.clone()..)
            .next()
            .is_some_and(|(path, _)| path.starts_with(&prefix))
    }

    pub fn is_executable(&self, path: &str) -> bool {
        self.files.get(path.trim_start_matches("./")) == Some(&true)
    }

    /// The text of a packaging file; empty if there is none.
    pub fn text(&self, path: &str) -> &str {
        self.manifests.get(path).map_or("", String::as_str)
    }

    /// The value at a dotted `key` of a TOML manifest.
    pub fn value(&self, file: &str, key: &str) -> Option<&toml::Value> {
        key.split('.')
            .try_fold(self.tables.get(file)?, |value, part| value.get(part))
    }

    pub fn string(&self, file: &str, key: &str) -> Option<String> {
        Some(self.value(file, key)?.as_str()?.to_owned())
    }

    /// The keys of a table in a TOML manifest.
    pub fn keys(&self, file: &str, table: &str) -> Vec<String> {
        let table = self.value(file, table).and_then(toml::Value::as_table);
        Vec::from_iter(table.into_iter().flat_map(|table| table.keys().cloned()))
    }
}

#[cfg(any(test, fuzzing))]
impl Facts {
    /// From paths and their text; a text that begins with `#!` is executable.
    pub fn of(files: &[(&str, &str)]) -> Self {
        crate::ecosystem::facts(
            files
                .iter()
                .map(|(path, text)| (path.to_string(), text.starts_with("#!")))
                .collect(),
            files
                .iter()
                .map(|(path, text)| (path.to_string(), text.to_string()))
                .collect(),
        )
    }
}
