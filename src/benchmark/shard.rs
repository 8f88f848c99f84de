//! One machine's share of a task.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Instance, by_repo};
use crate::{Error, Result};

/// Every `count`th project by name, from the one at `index`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Shard {
    pub index: usize,
    pub count: usize,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    pub fn of<T>(self, items: Vec<T>) -> Vec<T> {
        let numbered = items.into_iter().zip(0_usize..);
        let own = numbered.filter(|(_, number)| number.checked_rem(self.count) == Some(self.index));
        own.map(|(item, _)| item).collect()
    }

    /// A project stays on one shard, where its snapshots are.
    pub fn instances(self, instances: Vec<&Instance>) -> Vec<&Instance> {
        let mut own = self
            .of(Vec::from_iter(by_repo(instances).into_values()))
            .concat();
        own.sort_by_key(|instance| &instance.id);
        own
    }

    /// Requires each shard of one piece of work exactly once. A part is a folder, its shard, and
    /// what must be the same in all, which `alike` puts in words.
    pub fn require_all<P: PartialEq>(parts: &[(&Path, Self, P)], alike: &str) -> Result<()> {
        let Some((first, Self { count, .. }, plan)) = parts.first() else {
            return Err(Error::input("name every shard"));
        };
        let mut seen = BTreeMap::new();
        for (folder, shard, own) in parts {
            let problem = if shard.count != *count || shard.index >= *count {
                format!(
                    "{} is shard {shard}, but {} is one of {count}; name the shards of one task",
                    folder.display(),
                    first.display()
                )
            } else if own != plan {
                format!(
                    "{} and {} differ in {alike}; make all shards alike",
                    first.display(),
                    folder.display()
                )
            } else if let Some(twin) = seen.insert(shard.index, folder) {
                format!(
                    "shard {shard} is given twice, as {} and {}; name each shard once",
                    twin.display(),
                    folder.display()
                )
            } else {
                continue;
            };
            return Err(Error::Input(problem));
        }
        (0..*count)
            .find(|index| !seen.contains_key(index))
            .map_or(Ok(()), |index| {
                Err(Error::Input(format!(
                    "shard {index}/{count} is missing; name every shard"
                )))
            })
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parsed = text.split_once('/').and_then(|(index, count)| {
            Some(Self {
                index: index.parse().ok()?,
                count: count.parse().ok()?,
            })
        });
        parsed
            .filter(|shard| shard.index < shard.count)
            .ok_or_else(|| "write I/N with I from 0 to N-1, such as 0/4".to_owned())
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
