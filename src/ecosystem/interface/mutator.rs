//! A deterministic way to break a step.

use rand_chacha::ChaCha8Rng;

use super::{Proposal, Setup, Site};
use crate::fault::ErrorType;

pub(crate) struct Mutator {
    pub name: &'static str,
    pub error_type: ErrorType,
    /// The kinds of publicly reported mistake that it imitates.
    pub field_kinds: &'static [&'static str],
    /// Called for each call of each step.
    pub propose: fn(&Site<'_>, &Setup<'_>, &mut ChaCha8Rng) -> Option<Proposal>,
}

/// What the file of every mutator uses.
pub(crate) mod prelude {
    pub(crate) use rand::seq::IndexedRandom;
    pub(crate) use rand_chacha::ChaCha8Rng;

    pub(crate) use super::Mutator;
    #[cfg(test)]
    pub(crate) use super::proposed;
    pub(crate) use crate::ecosystem::interface::misspelling::{neighbours, typo};
    pub(crate) use crate::ecosystem::interface::{Proposal, Setup, Site};
    pub(crate) use crate::fault::ErrorType;
}

/// The script after each proposal for it, in a small project.
#[cfg(test)]
pub(crate) fn proposed(mutator: &Mutator, script: &str) -> Vec<String> {
    let facts = super::Facts::of(&[
        (
            "pyproject.toml",
            "build-system.requires = ['hatchling']\ndependency-groups.dev = []\n[project]\nname = 'kelp'\nrequires-python = '>=3.9,<3.13'\ndependencies = ['click>=8.1']\noptional-dependencies.test = []",
        ),
        ("requirements.txt", ""),
        ("requirements-dev.txt", ""),
        ("requirements/base.txt", ""),
        ("scripts/seed.sh", ""),
        ("src/kelp.py", ""),
    ]);
    let steps = crate::text::document::commands_of_script(script);
    let steps = || steps.iter().map(String::as_str);
    let setup = crate::ecosystem::setup(steps(), &facts);
    let mut rng = crate::fault::seeded(0, "", "");
    let proposals = setup
        .sites
        .iter()
        .filter_map(|site| (mutator.propose)(site, &setup, &mut rng));
    Vec::from_iter(proposals.map(|proposal| {
        let planned = crate::fault::Edit::plan(&Vec::from_iter(&proposal.edits), steps());
        Vec::from_iter(planned.into_iter().map(|(_, text)| text)).join("\n")
    }))
}
