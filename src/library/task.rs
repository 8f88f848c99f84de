//! What an agent may know of an instance.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::benchmark::{Instance, Selection, Split};
use crate::evaluate::agent;
use crate::model::prompts::Prompts;
use crate::project::recipe::Project;
use crate::{Error, Result};

/// An instance, without its answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Task {
    /// As predictions name it.
    pub id: String,
    /// The project's name.
    pub repo: String,
    /// `dev` or `test`.
    pub split: String,
    /// How many faults it has. An agent is not told.
    pub level: usize,
}

impl Task {
    pub(super) fn of(instance: &Instance) -> Self {
        Self {
            id: instance.id.clone(),
            repo: instance.repo.clone(),
            split: instance.attributes.split.unwrap_or(Split::Test).to_string(),
            level: instance.faults.len(),
        }
    }
}

/// A part of a dataset, as the command's flags of these names choose it. The default is every instance with faults.
#[derive(Clone, Debug, Default, Deserialize)]
#[non_exhaustive]
pub struct Filter {
    /// A part that the dataset has a name for.
    pub subset: Option<String>,
    /// `dev` or `test`.
    pub split: Option<String>,
    /// One project.
    pub repo: Option<String>,
    /// So many faults; 0 is the clean controls.
    pub level: Option<usize>,
}

impl Filter {
    pub(super) fn selection(&self) -> Result<Selection> {
        let split = |name: &String| {
            Split::from_str(name, true)
                .map_err(|_| Error::Input(format!("there is no split `{name}`; name dev or test")))
        };
        let mut selection = Selection::default();
        selection.subset.clone_from(&self.subset);
        selection.split = self.split.as_ref().map(split).transpose()?;
        selection.repo.extend(self.repo.clone());
        selection.level.extend(self.level);
        Ok(selection)
    }
}

/// A way to put a task to a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Prompt {
    /// The task and its documents, with no word of tools.
    Statement,
    /// What `breakme run` gives `zero-shot`.
    ZeroShot,
    /// What it gives `shell`, which has a tool called `bash`.
    Shell {
        /// The replies that the model is told that it has.
        turns: u32,
    },
}

impl Prompt {
    pub(super) fn render(self, project: &Project, instance: &Instance) -> Result<String> {
        let mut values = agent::statement(project, &instance.faulty_document(project)?);
        let name = match self {
            Self::Statement => "statement.md",
            Self::ZeroShot => "zero-shot.md",
            Self::Shell { turns } => {
                (values["steps"], values["has_tools"]) = (turns.into(), true.into());
                "shell.md"
            }
        };
        Prompts::load(None)?.render(name, values)
    }
}
