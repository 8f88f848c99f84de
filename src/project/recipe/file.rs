//! The recipe file: its fields, and reading and writing it.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::de::IntoDeserializer;
use serde::{Deserialize, Deserializer, Serialize};

use super::patch::Hunk;
use crate::fault::{Procedure, Quote};
use crate::project::source::Source;
use crate::sandbox::{Builtin, Limits};
use crate::storage::{digest, store};
use crate::text::shell;
use crate::{Error, Result, limits};

pub(crate) const FORMAT: u32 = 1;

/// A working path through one project's document.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Recipe {
    #[serde(default = "first_format")]
    pub format: u32,
    pub source: Source,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
    #[serde(default = "default_image")]
    pub image: String,
    pub document: String,
    #[serde(default, deserialize_with = "in_any_case")]
    pub origin: Origin,
    /// The checkout's name in `/workspace`; the recipe's name if left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    #[serde(default, deserialize_with = "in_any_case")]
    pub start: Start,
    /// Commands for what the document names only in prose.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub prerequisites: Vec<String>,
    pub steps: Vec<Quote>,
    /// Commands of the document that are wrong as published.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub already_broken: Vec<Quote>,
    /// Hosts that the steps need besides the image's package hosts.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub hosts: BTreeSet<String>,
    /// Packages that the gate holds back; the project's own name if left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub withhold: Option<BTreeSet<String>>,
    pub check: Check,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub placeholders: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub limits: Limits,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub patch: Vec<Hunk>,
}

fn first_format() -> u32 {
    1
}

fn in_any_case<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<T, D::Error> {
    T::deserialize(
        String::deserialize(from)?
            .to_lowercase()
            .into_deserializer(),
    )
}

fn default_image() -> String {
    Builtin::default().to_string()
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// How the working document came about.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Origin {
    #[default]
    AsWritten,
    Repaired,
    Authored,
}

/// Where the first step runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Start {
    /// In the checkout.
    #[default]
    Root,
    /// In the folder that holds the checkout.
    Parent,
    /// In an empty folder: a step clones the project.
    Clone,
}

/// The evaluator's own test that the environment works.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Check {
    pub run: String,
    /// Whole words that the output must hold.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expect: Option<String>,
    /// Variables taken over from the steps, besides `PATH` and `VIRTUAL_ENV`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inherit: Vec<String>,
    /// Files and folders restored before it runs; the project's tests if left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub files: Option<Vec<String>>,
}

impl Check {
    pub fn inherited(&self) -> Vec<&str> {
        ["PATH", "VIRTUAL_ENV"]
            .into_iter()
            .chain(self.inherit.iter().map(String::as_str))
            .collect()
    }

    /// As `grep -wF` decides, so that "2 passed" is not found in "12 passed".
    pub fn is_satisfied_by(&self, output: &str) -> bool {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        self.expect.as_deref().is_none_or(|expected| {
            output.match_indices(expected).any(|(at, _)| {
                !output[..at].ends_with(is_word)
                    && !output[at + expected.len()..].starts_with(is_word)
            })
        })
    }
}

impl Recipe {
    /// Finds the steps in `text`, the document after any patch.
    pub fn procedure(&self, text: String) -> Result<Procedure> {
        Procedure::new(&self.document, text, &self.steps, &self.already_broken)
    }

    /// A recipe with no steps yet.
    pub fn new(source: Source, document: String) -> Self {
        Self {
            format: FORMAT,
            source,
            sha256: None,
            image: default_image(),
            document,
            origin: Origin::default(),
            folder: None,
            start: Start::default(),
            prerequisites: Vec::new(),
            steps: Vec::new(),
            already_broken: Vec::new(),
            hosts: BTreeSet::new(),
            withhold: None,
            check: Check::default(),
            placeholders: BTreeMap::new(),
            env: BTreeMap::new(),
            limits: Limits::default(),
            patch: Vec::new(),
        }
    }

    pub fn from_toml(text: &str) -> Result<Self> {
        let stated = toml::from_str::<toml::Table>(text)
            .ok()
            .and_then(|table| table.get("format")?.as_integer());
        if let Some(format) = stated.filter(|format| *format != i64::from(FORMAT)) {
            return Err(Error::Input(format!(
                "recipe format {format} is unknown to this breakme, which reads {FORMAT}; upgrade it"
            )));
        }
        let mut recipe: Self = toml::from_str(text).map_err(|cause| {
            Error::Input(format!(
                "malformed recipe (see docs/recipes.md): {}",
                cause.to_string().trim_end()
            ))
        })?;
        recipe.sha256 = recipe.sha256.map(|sha256| sha256.trim().to_lowercase());
        recipe.hosts = recipe
            .hosts
            .iter()
            .map(|host| host.to_lowercase())
            .collect();
        recipe.document = recipe.document.trim_start_matches("./").to_owned();
        if recipe.steps.len().max(recipe.already_broken.len()) > limits::STEPS {
            return Err(Error::Input(format!(
                "the recipe lists more than {} steps; join some with &&",
                limits::STEPS
            )));
        }
        recipe.flaw().map_or(Ok(recipe), |flaw| {
            Err(Error::Input(format!("malformed recipe: {flaw}")))
        })
    }

    fn flaw(&self) -> Option<&'static str> {
        let is_pinned = self.source.is_local() || self.sha256.is_some();
        let Limits {
            seconds,
            memory_mb,
            processes,
            output_mb,
            disk_mb,
            ..
        } = self.limits;
        let rules = [
            (
                !self.steps.is_empty(),
                "steps is empty; list the commands that set the project up",
            ),
            (
                !self.check.run.trim().is_empty(),
                "check.run is empty; give a command that shows the environment works",
            ),
            (
                self.check
                    .expect
                    .as_ref()
                    .is_none_or(|text| !text.trim().is_empty() && !text.contains('\n')),
                "check.expect must be one line of text",
            ),
            (
                is_pinned,
                "a source from the network needs its sha256; `breakme add` fills it in",
            ),
            (
                self.sha256.as_deref().is_none_or(digest::is_valid),
                "sha256 must be 64 hexadecimal digits",
            ),
            (
                store::stays_inside(&self.document),
                "document must be a path inside the project",
            ),
            (
                self.check
                    .files
                    .iter()
                    .flatten()
                    .all(|path| store::stays_inside(path)),
                "check.files must be paths inside the project",
            ),
            (
                self.folder.as_deref().is_none_or(store::is_plain_name),
                "folder must be a plain name of letters, digits and . _ + -",
            ),
            (
                self.env
                    .keys()
                    .chain(&self.check.inherit)
                    .all(|name| shell::is_variable(name)),
                "env and check.inherit take names of variables",
            ),
            (
                self.hosts
                    .iter()
                    .all(|host| !host.contains(['/', '@', '*'])),
                "hosts takes host names, without scheme, path or wildcard",
            ),
            (
                self.placeholders.keys().all(|text| !text.is_empty()),
                "a placeholder cannot be empty",
            ),
            (
                self.patch.is_empty() == (self.origin == Origin::AsWritten),
                "origin must be as-written without a patch, and repaired or authored with one",
            ),
            (
                seconds > 0 && output_mb > 0 && disk_mb > 0 && memory_mb >= 32 && processes >= 16,
                "limits must be at least 1 second, 1 MB of output and of disk, 32 MB of memory and 16 processes",
            ),
        ];
        rules
            .into_iter()
            .find(|(holds, _)| !holds)
            .map(|(_, flaw)| flaw)
    }

    /// One step to a line, and a table for everything that has parts.
    pub fn to_toml(&self) -> String {
        let mut document = toml_edit::ser::to_document(self).expect("a recipe is a table");
        for (key, item) in document.iter_mut() {
            let taken = std::mem::take(item);
            *item = match key.get() {
                "patch" => taken
                    .into_array_of_tables()
                    .map_or_else(|same| same, toml_edit::Item::ArrayOfTables),
                _ => taken
                    .into_table()
                    .map_or_else(|same| same, toml_edit::Item::Table),
            };
            if let Some(list) = item
                .as_array_mut()
                .filter(|_| matches!(key.get(), "steps" | "already_broken"))
            {
                list.iter_mut()
                    .for_each(|step| step.decor_mut().set_prefix("\n  "));
                list.set_trailing_comma(true);
                list.set_trailing("\n");
            }
        }
        document.to_string()
    }

    /// `command` with the placeholders filled in. A value is not searched for further ones.
    pub fn fill(&self, command: &str) -> String {
        let (mut filled, mut rest) = (String::new(), command);
        while let Some(next) = rest.chars().next() {
            // Of those that begin here, the last in order is the longest.
            let mut placeholders = self.placeholders.iter();
            let found = placeholders.rfind(|(text, _)| !text.is_empty() && rest.starts_with(*text));
            let (old, after) = rest.split_at(found.map_or(next.len_utf8(), |(text, _)| text.len()));
            filled.push_str(found.map_or(old, |(_, value)| value));
            rest = after;
        }
        filled
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RECIPE: &str = "source = 'x'\ndocument = 'README.md'\nsteps = [{ line = 3, text = 'make' }]\n[check]\nrun = 'make check'\nexpect = '2 passed'\n";

    #[test]
    fn a_recipe_reads_back_as_written() {
        let mut recipe = Recipe::from_toml(RECIPE).unwrap();
        recipe.origin = Origin::Repaired;
        recipe.patch.push(Hunk {
            line: 2,
            old: String::new(),
            new: "a \"b\"\nc\n".into(),
        });
        recipe.placeholders.insert("<you>".into(), "me".into());
        recipe.limits.seconds = 5;
        assert_eq!(Recipe::from_toml(&recipe.to_toml()).unwrap(), recipe);
    }

    #[test]
    fn each_flaw_is_named() {
        for (from, to, message) in [
            ("'x'", "'pypi:x==1'", "needs its sha256"),
            ("'README.md'", "'../README.md'", "inside the project"),
            ("document", "format = 2\nnew = 1\ndocument", "upgrade"),
            ("steps", "stepps", "line 3"),
            ("'make check'", "' '", "check.run is empty"),
        ] {
            let error = Recipe::from_toml(&RECIPE.replace(from, to))
                .unwrap_err()
                .to_string();
            assert!(error.contains(message), "{error}");
        }
    }

    #[test]
    fn expected_output_is_matched_as_whole_words() {
        let check = Recipe::from_toml(RECIPE).unwrap().check;
        assert!(check.is_satisfied_by("12 passed\n== 2 passed, 1 skipped"));
        assert!(!check.is_satisfied_by("12 passed"));
    }

    #[test]
    fn a_choice_may_be_capitalized() {
        let recipe = Recipe::from_toml(&format!("start = 'Clone'\n{RECIPE}")).unwrap();
        assert_eq!(recipe.start, Start::Clone);
    }

    #[test]
    fn placeholders_are_filled_in_once() {
        let placeholders = "[placeholders]\na = 'bb'\nab = 'é'\nb = 'cc'";
        let recipe = Recipe::from_toml(&format!("{RECIPE}{placeholders}")).unwrap();
        assert_eq!(recipe.fill("é a ab b"), "é bb é cc");
    }
}
