//! Which project an instance is of, and which of its worlds.

use std::collections::BTreeMap;
use std::fmt;

use super::Instance;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct WorldName<'a> {
    pub repo: &'a str,
    /// None for the project as it is published.
    pub world: Option<&'a str>,
}

/// No project's name has an `@`.
impl fmt::Display for WorldName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.repo)?;
        self.world.iter().try_for_each(|id| write!(f, "@{id}"))
    }
}

impl Instance {
    pub fn world_name(&self) -> WorldName<'_> {
        WorldName {
            repo: &self.repo,
            world: self.world.as_deref(),
        }
    }
}

/// Those of one group share a workspace, a working document and their proofs.
pub(crate) fn by_world<'a>(
    instances: impl IntoIterator<Item = &'a Instance>,
) -> BTreeMap<WorldName<'a>, Vec<&'a Instance>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for instance in instances {
        groups
            .entry(instance.world_name())
            .or_default()
            .push(instance);
    }
    groups
}
