//! A drift as a user of the library or a model states it.

use serde::Deserialize;

use super::Flaw;
use crate::ecosystem::{self, Renaming, Scene};
use crate::fault::{DriftSite, Early, FileChange, Mismatch};
use crate::text::document::Splice;

/// A change to the project that one step has to follow; see [`Generator::drift`](crate::Generator::drift).
#[derive(Clone, Debug)]
#[must_use]
pub struct Drift {
    pub(super) wording: Wording,
    pub(super) changes: Vec<Change>,
}

#[derive(Clone, Debug)]
pub(super) enum Wording {
    Renamed { old: String, new: String },
    Reworded { text: String, description: String },
}

/// As `prompts/drift.md` asks for it.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged)]
pub(super) enum Change {
    Replace {
        path: String,
        old: String,
        new: String,
    },
    Move {
        path: String,
        to: String,
    },
    Add {
        path: String,
        text: String,
    },
}

impl Drift {
    /// Renames a word wherever it stands alone: in the documents, in every other file, and in the names of files.
    pub fn rename(old: impl Into<String>, new: impl Into<String>) -> Self {
        Self {
            wording: Wording::Renamed {
                old: old.into(),
                new: new.into(),
            },
            changes: Vec::new(),
        }
    }

    /// The step has to read `text` once the files are changed as further calls say. `description` is
    /// the label of the fault that the old step then is.
    pub fn reword(text: impl Into<String>, description: impl Into<String>) -> Self {
        let wording = Wording::Reworded {
            text: text.into(),
            description: description.into(),
        };
        Self {
            wording,
            changes: Vec::new(),
        }
    }

    /// Puts `new` in place of every `old` in a file. The first change is where a reader finds the evidence.
    pub fn replace(
        mut self,
        path: impl Into<String>,
        old: impl Into<String>,
        new: impl Into<String>,
    ) -> Self {
        self.changes.push(Change::Replace {
            path: path.into(),
            old: old.into(),
            new: new.into(),
        });
        self
    }

    /// Gives a text file another path.
    pub fn move_file(mut self, path: impl Into<String>, to: impl Into<String>) -> Self {
        self.changes.push(Change::Move {
            path: path.into(),
            to: to.into(),
        });
        self
    }

    /// Adds a file, which is executable if it begins with `#!`.
    pub fn add_file(mut self, path: impl Into<String>, text: impl Into<String>) -> Self {
        self.changes.push(Change::Add {
            path: path.into(),
            text: text.into(),
        });
        self
    }

    /// Without its author and type.
    pub(super) fn site(&self, scene: &Scene<'_>, step: usize) -> Result<DriftSite, Flaw> {
        let files = self.changes.iter().map(|change| change.of_file(scene));
        let files = files.collect::<Result<Vec<_>, _>>()?;
        match &self.wording {
            Wording::Renamed { old, .. } if scene.is_fixed(old) => {
                Err(Flaw::Misshapen("the check or its goals have that name"))
            }
            Wording::Renamed { old, new } => {
                let having = scene.files.iter().filter(|(path, text)| {
                    [path, text]
                        .iter()
                        .any(|part| !ecosystem::uses_of(old, part).is_empty())
                });
                let defined_in = having
                    .map(|(path, _)| path)
                    .min_by_key(|path| (!path.contains(old), !ecosystem::is_source(path)));
                let defined_in =
                    defined_in.ok_or(Flaw::Misshapen("no file of the project has that name"))?;
                let mut site = ecosystem::renamed_everywhere(
                    scene,
                    &Renaming {
                        what: "name",
                        old,
                        new,
                        defined_in,
                    },
                );
                site.files.extend(files);
                let is_variable = |name: &&String| {
                    crate::text::shell::is_variable(name) && !name.contains(char::is_lowercase)
                };
                site.variables
                    .extend([old, new].into_iter().filter(is_variable).cloned());
                Ok(site)
            }
            Wording::Reworded { text, description } => {
                let first = self
                    .changes
                    .first()
                    .ok_or(Flaw::Misshapen("it changes no file"))?;
                let [(path, before), (changed, after)] = first.evidence();
                let early = format!(
                    "This step is written for another state of `{path}`; it should read `{}`.",
                    scene.passage(step).text()
                );
                Ok(DriftSite {
                    early: Early::Fault(Mismatch::shown_by(path, before, early)),
                    ..scene.reworded(
                        step,
                        text,
                        files,
                        Mismatch::shown_by(changed, after, description.clone()),
                    )
                })
            }
        }
    }
}

fn first_line(text: &str) -> &str {
    text.trim().lines().next().unwrap_or("")
}

impl Change {
    fn of_file(&self, scene: &Scene<'_>) -> Result<FileChange, Flaw> {
        Ok(match self.clone() {
            Self::Replace { path, old, new } => {
                let text = scene
                    .files
                    .text(&path)
                    .filter(|text| !old.is_empty() && text.contains(&old));
                let text = text.ok_or(Flaw::Misshapen("a file does not have the text that is to be replaced, or is one of the instructions"))?;
                let splices = text
                    .match_indices(&old)
                    .map(|(at, _)| Splice::of(text, at..at + old.len(), &new));
                FileChange::Edit {
                    splices: splices.collect(),
                    path,
                }
            }
            Self::Move { path, to } => FileChange::Move { path, to },
            Self::Add { path, text } => FileChange::Add { path, text },
        })
    }

    /// A file and words of it, before the change and after.
    fn evidence(&self) -> [(&str, &str); 2] {
        match self {
            Self::Replace { path, old, new } => [(path, first_line(old)), (path, first_line(new))],
            Self::Move { path, to } => [(path, ""), (to, "")],
            Self::Add { path, .. } => [(path, ""), (path, "")],
        }
    }
}
