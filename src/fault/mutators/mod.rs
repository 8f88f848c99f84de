//! The deterministic mutators, one to a file.

mod executed_activation;
mod install_before_activation;
mod missing_argument;
mod missing_cd;
mod missing_extra;
mod missing_install;
mod missing_prerequisite;
mod missing_r_flag;
mod missing_variable;
mod outdated_pip;
mod package_typo;
mod removed_option;
mod script_not_executable;
mod skipped_dependencies;
mod steps_out_of_order;
mod subcommand_typo;
mod typographic_dash;
mod unexported_variable;
mod unknown_target;
mod unreleased_version;
mod unsupported_python;
mod user_install_in_environment;
mod wrong_directory;
mod wrong_environment_path;
mod wrong_extra;
mod wrong_file_path;
mod wrong_requirements_path;

use prelude::*;

/// A way to break a step.
pub(crate) struct Mutator {
    pub name: &'static str,
    pub error_type: ErrorType,
    /// The kinds of publicly reported mistake that it imitates.
    pub field_kinds: &'static [&'static str],
    /// Called for each call of each step.
    pub(super) propose: fn(&Site<'_>, &Setup<'_>, &mut ChaCha8Rng) -> Option<Proposal>,
}

/// Every mutator, by type.
pub(crate) const MUTATORS: &[Mutator] = &[
    wrong_extra::MUTATOR,
    missing_extra::MUTATOR,
    missing_install::MUTATOR,
    skipped_dependencies::MUTATOR,
    package_typo::MUTATOR,
    subcommand_typo::MUTATOR,
    missing_argument::MUTATOR,
    missing_r_flag::MUTATOR,
    typographic_dash::MUTATOR,
    unknown_target::MUTATOR,
    executed_activation::MUTATOR,
    wrong_requirements_path::MUTATOR,
    wrong_directory::MUTATOR,
    missing_cd::MUTATOR,
    wrong_environment_path::MUTATOR,
    wrong_file_path::MUTATOR,
    steps_out_of_order::MUTATOR,
    missing_prerequisite::MUTATOR,
    install_before_activation::MUTATOR,
    unsupported_python::MUTATOR,
    removed_option::MUTATOR,
    outdated_pip::MUTATOR,
    unreleased_version::MUTATOR,
    missing_variable::MUTATOR,
    unexported_variable::MUTATOR,
    script_not_executable::MUTATOR,
    user_install_in_environment::MUTATOR,
];

mod prelude {
    pub(super) use rand::seq::IndexedRandom;
    pub(super) use rand_chacha::ChaCha8Rng;

    pub(super) use super::Mutator;
    #[cfg(test)]
    pub(super) use super::proposed;
    pub(super) use crate::fault::slips::{neighbours, typo};
    pub(super) use crate::fault::{ErrorType, Proposal, Setup, Site};
    pub(super) use crate::shell::InstallArgument;
}

/// The script after each proposal for it, in a small project.
#[cfg(test)]
fn proposed(mutator: &Mutator, script: &str) -> Vec<String> {
    let facts = crate::source::Facts::of(&[
        (
            "pyproject.toml",
            "[project]\nrequires-python = '>=3.9'\noptional-dependencies.test = []",
        ),
        ("requirements.txt", ""),
        ("requirements-dev.txt", ""),
        ("requirements/base.txt", ""),
        ("scripts/seed.sh", ""),
    ]);
    let setup = Setup::new(script.lines(), &facts);
    let mut rng = super::seeded(0, "", "");
    let proposals = setup
        .sites
        .iter()
        .filter_map(|site| (mutator.propose)(site, &setup, &mut rng));
    proposals
        .map(|proposal| {
            let planned = super::Edit::plan(&Vec::from_iter(&proposal.edits), script.lines());
            planned
                .into_iter()
                .map(|(_, text)| text)
                .collect::<Vec<_>>()
                .join("\n")
        })
        .collect()
}
