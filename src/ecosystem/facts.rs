//! What a project's files say about it. No I/O.

use std::collections::{BTreeMap, BTreeSet};

use pep440_rs::{Version, VersionSpecifiers};

use super::normalize_name;
use crate::text::patterns::captures;

const MANIFESTS: &[&str] = &[
    "CMakeLists.txt",
    "Cargo.toml",
    "GNUmakefile",
    "Makefile",
    "Makefile.am",
    "PKG-INFO",
    "configure.ac",
    "makefile",
    "meson.build",
    "pyproject.toml",
    "pytest.ini",
    "setup.cfg",
    "setup.py",
    "tox.ini",
];

/// A project's file names and the text of its packaging files.
#[derive(Clone, Debug, Default)]
pub(crate) struct Facts {
    /// Each path, and whether it is executable.
    files: BTreeMap<String, bool>,
    manifests: BTreeMap<String, String>,
    tables: BTreeMap<&'static str, toml::Value>,
}

impl Facts {
    pub fn is_manifest(path: &str) -> bool {
        let is_requirements = path.contains("requirements") && path.ends_with(".txt");
        let is_workflow = path.starts_with(".github/workflows/");
        MANIFESTS.contains(&path) || is_requirements || is_workflow
    }

    pub fn new(files: BTreeMap<String, bool>, manifests: BTreeMap<String, String>) -> Self {
        let table = |name: &'static str| Some((name, toml::from_str(manifests.get(name)?).ok()?));
        let tables = ["pyproject.toml", "Cargo.toml"]
            .into_iter()
            .filter_map(table)
            .collect();
        Self {
            files,
            manifests,
            tables,
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    pub fn has_file(&self, path: &str) -> bool {
        self.files.contains_key(path.trim_start_matches("./"))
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

    /// The value at a dotted `key` of `pyproject.toml` or `Cargo.toml`.
    pub fn value(&self, file: &str, key: &str) -> Option<&toml::Value> {
        key.split('.')
            .try_fold(self.tables.get(file)?, |value, part| value.get(part))
    }

    /// The keys of a table in `pyproject.toml`.
    pub fn keys(&self, table: &str) -> Vec<String> {
        self.value("pyproject.toml", table)
            .and_then(toml::Value::as_table)
            .into_iter()
            .flat_map(|table| table.keys().cloned())
            .collect()
    }

    pub fn headers(&self, name: &str) -> Vec<String> {
        let headers = self.text("PKG-INFO").split("\n\n").next().unwrap_or("");
        captures(&format!("^{name}: (.+)$"), headers)
    }

    /// A field that every way of packaging has, under its name in each.
    fn field(&self, header: &str, key: &str, setuptools: &str) -> Option<String> {
        let string = |file: &str, table: &str| {
            Some(
                self.value(file, &format!("{table}.{key}"))?
                    .as_str()?
                    .to_owned(),
            )
        };
        (self.headers(header).into_iter().next())
            .or_else(|| string("pyproject.toml", "project"))
            .or_else(|| string("pyproject.toml", "tool.poetry"))
            .or_else(|| string("Cargo.toml", "package"))
            .or_else(|| {
                captures(
                    &format!(r"^{setuptools}\s*=\s*([^:\r\n]+)$"),
                    self.text("setup.cfg"),
                )
                .into_iter()
                .next()
            })
            .or_else(|| {
                captures(
                    &format!(r#"\b{setuptools}\s*=\s*["']([^"']+)["']"#),
                    self.text("setup.py"),
                )
                .into_iter()
                .next()
            })
    }

    pub fn name(&self) -> Option<String> {
        self.field("Name", "name", "name")
    }

    pub fn version(&self) -> Option<String> {
        self.field("Version", "version", "version")
    }

    pub fn python_range(&self) -> Option<String> {
        self.field("Requires-Python", "requires-python", "python_requires")
    }

    /// Whether the project accepts Python 3.`minor`. One that does not say accepts all.
    pub fn accepts_python(&self, minor: u8) -> bool {
        let range = self
            .python_range()
            .and_then(|range| range.parse::<VersionSpecifiers>().ok());
        range.is_none_or(|range| range.contains(&Version::new([3, u64::from(minor), 9])))
    }

    pub fn extras(&self) -> BTreeSet<String> {
        let section = captures(
            r"^\[options\.extras_require\]((?:\s*^[^\[].*)*)",
            self.text("setup.cfg"),
        )
        .concat();
        let dictionary = captures(
            r"(?si)extras_require\w*\s*=\s*\{(.*?)\}",
            self.text("setup.py"),
        )
        .concat();
        let declared = [
            self.headers("Provides-Extra"),
            self.keys("project.optional-dependencies"),
            self.keys("tool.poetry.extras"),
            captures(r"^([\w-]+)\s*=", &section),
            captures(r#"["']([\w-]+)["']\s*:"#, &dictionary),
        ];
        declared
            .concat()
            .iter()
            .map(|extra| normalize_name(extra))
            .collect()
    }

    pub fn makefile(&self) -> &str {
        ["GNUmakefile", "Makefile", "makefile"]
            .map(|name| self.text(name))
            .into_iter()
            .find(|text| !text.is_empty())
            .unwrap_or("")
    }

    pub fn make_targets(&self) -> BTreeSet<String> {
        captures(r"^([A-Za-z][\w.-]*)\s*:(?:[^=]|$)", self.makefile())
            .into_iter()
            .collect()
    }
}

#[cfg(any(test, fuzzing))]
impl Facts {
    /// From paths and their text; a text that begins with `#!` is executable.
    pub fn of(files: &[(&str, &str)]) -> Self {
        Self::new(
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_packaging_gives_the_same_facts() {
        for file in [
            (
                "PKG-INFO",
                "Name: kelp\nRequires-Python: >=3.9\nProvides-Extra: test\n\nName: body",
            ),
            (
                "pyproject.toml",
                "[project]\nname='kelp'\nrequires-python='>=3.9'\noptional-dependencies.test=[]",
            ),
            (
                "setup.cfg",
                "[metadata]\r\nname = kelp\r\n[options]\r\npython_requires = >=3.9\r\n[options.extras_require]\r\ntest =\r\n  a\r\n[x]\r\ny = 1",
            ),
            (
                "setup.py",
                "setup(name='kelp', python_requires='>=3.9', extras_require={'test': ['a']})",
            ),
        ] {
            let facts = Facts::of(&[file]);
            assert_eq!(facts.name().unwrap(), "kelp", "{}", file.0);
            assert!(
                facts.accepts_python(9) && !facts.accepts_python(8),
                "{}",
                file.0
            );
            assert_eq!(Vec::from_iter(facts.extras()), ["test"], "{}", file.0);
        }
    }
}
