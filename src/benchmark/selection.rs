//! A part of a dataset.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Dataset, Instance, Shard, Split};
use crate::{Error, Result};

#[derive(Args, Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[command(next_help_heading = "Instances")]
#[serde(default)]
pub(crate) struct Selection {
    /// Only this split
    #[arg(long, value_enum, ignore_case = true)]
    split: Option<Split>,
    /// Only these projects
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    repo: Vec<String>,
    /// Only instances whose id begins with one of these
    #[arg(long, value_name = "IDS", value_delimiter = ',')]
    id: Vec<String>,
    /// Only the first N of those; ids are hashes, so that is a fair sample
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Of a run that shares those with others.
    #[arg(skip)]
    #[serde(skip_serializing_if = "Option::is_none")]
    shard: Option<Shard>,
}

impl Selection {
    pub fn shard(&self) -> Shard {
        self.shard.unwrap_or(Shard::WHOLE)
    }

    pub fn on(&self, shard: Shard) -> Self {
        Self {
            shard: Some(shard).filter(|shard| *shard != Shard::WHOLE),
            ..self.clone()
        }
    }

    fn admits(&self, instance: &Instance) -> bool {
        self.split
            .is_none_or(|split| instance.attributes.split == Some(split))
            && (self.repo.is_empty() || self.repo.contains(&instance.repo))
            && (self.id.is_empty() || self.id.iter().any(|prefix| instance.id.starts_with(prefix)))
    }

    pub fn of<'a>(&self, dataset: &'a Dataset) -> Result<Vec<&'a Instance>> {
        let all = || dataset.instances.iter();
        let unknown_repo = self
            .repo
            .iter()
            .find(|repo| !all().any(|instance| instance.repo == **repo));
        let unknown_id = self
            .id
            .iter()
            .find(|prefix| !all().any(|instance| instance.id.starts_with(*prefix)));
        let chosen: Vec<&Instance> = all()
            .filter(|instance| self.admits(instance))
            .take(self.limit.unwrap_or(usize::MAX))
            .collect();
        let problem = match unknown_repo.or(unknown_id) {
            Some(name) => format!("has no project or instance `{name}`"),
            None if chosen.is_empty() => "has no instance that was asked for".to_owned(),
            None => return Ok(self.shard().instances(chosen)),
        };
        Err(Error::Input(format!(
            "{0} {problem}; `breakme show {0}` lists them",
            dataset.folder.display()
        )))
    }
}
