//! Pins a dependency to a version below the project's own lower bound.

use crate::ecosystem::interface::prelude::*;
use crate::ecosystem::python::packaging;
use crate::ecosystem::python::pip::installs_project;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "conflicting-version",
    error_type: ErrorType::E7,
    field_kinds: &["incompatible-dependency-versions"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, rng: &mut ChaCha8Rng) -> Option<Proposal> {
    let last =
        site.call.arguments.last().filter(|_| {
            installs_project(&site.call) && site.call.argument(&["--no-deps"]).is_none()
        })?;
    let bounds = packaging::lower_bounds(setup.facts);
    let (name, least) = bounds.choose(rng)?;
    // A range would have pip try every older release before it gives up.
    let older = preceding(least)?;
    let description =
        format!("`{name}=={older}` contradicts the project's own requirement, `{name}>={least}`.");
    Some(site.add_after(last, &format!("{name}=={older}"), description))
}

/// The minor or major version before this one.
fn preceding(version: &str) -> Option<String> {
    let mut numbers = version.split('.').map(str::parse::<u32>);
    match (numbers.next()?.ok()?, numbers.next().unwrap_or(Ok(0)).ok()?) {
        (0, 0 | 1) | (1, 0) => None,
        (major, 0) => Some(format!("{}.1", major - 1)),
        (major, minor) => Some(format!("{major}.{}", minor - 1)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "pip install -e ."),
            ["pip install -e . click==8.0"]
        );
        assert_eq!(proposed(&MUTATOR, "pip install tox"), [""; 0]);
    }
}
