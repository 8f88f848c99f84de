//! The deterministic mutators, one to a file.

mod absent_compiler;
mod absent_file;
mod absent_setup_script;
mod broken_continuation;
mod conflicting_version;
mod executed_activation;
mod foreign_activation;
mod import_name;
mod install_before_activation;
mod misnamed_package;
mod misnamed_system_package;
mod misplaced_flag;
mod missing_activation;
mod missing_argument;
mod missing_build_backend;
mod missing_cd;
mod missing_dollar;
mod missing_dot_slash;
mod missing_extra;
mod missing_flag;
mod missing_index_update;
mod missing_install;
mod missing_prerequisite;
mod missing_r_flag;
mod missing_subcommand;
mod missing_system_package;
mod missing_variable;
mod offline_install;
mod other_generator;
mod outdated_pip;
mod overwritten_path;
mod package_typo;
mod python_too_new;
mod python_too_old;
mod removed_command;
mod removed_option;
mod retired_compiler;
mod script_not_executable;
mod sh_for_bash;
mod single_equals;
mod single_hyphen;
mod skipped_dependencies;
mod stale_branch;
mod step_too_late;
mod steps_out_of_order;
mod stray_cd;
mod subcommand_typo;
mod typographic_dash;
mod unexported_variable;
mod unknown_feature;
mod unknown_group;
mod unknown_target;
mod unquoted_bound;
mod unreleased_version;
mod user_install_in_environment;
mod windows_activation_path;
mod wrong_conda_environment;
mod wrong_directory;
mod wrong_environment_path;
mod wrong_extra;
mod wrong_file_path;
mod wrong_project_path;
mod wrong_requirements_path;

use prelude::*;

/// A way to break a step.
pub(crate) struct Mutator {
    pub name: &'static str,
    pub error_type: ErrorType,
    /// The kinds of publicly reported mistake that it imitates.
    pub field_kinds: &'static [&'static str],
    /// Called for each call of each step.
    pub propose: fn(&Site<'_>, &Setup<'_>, &mut ChaCha8Rng) -> Option<Proposal>,
}

/// Every mutator, by type.
pub(crate) const MUTATORS: &[Mutator] = &[
    absent_compiler::MUTATOR,
    import_name::MUTATOR,
    misnamed_package::MUTATOR,
    misnamed_system_package::MUTATOR,
    missing_build_backend::MUTATOR,
    missing_extra::MUTATOR,
    missing_index_update::MUTATOR,
    missing_install::MUTATOR,
    missing_system_package::MUTATOR,
    package_typo::MUTATOR,
    skipped_dependencies::MUTATOR,
    unknown_feature::MUTATOR,
    unknown_group::MUTATOR,
    wrong_extra::MUTATOR,
    broken_continuation::MUTATOR,
    executed_activation::MUTATOR,
    foreign_activation::MUTATOR,
    misplaced_flag::MUTATOR,
    missing_argument::MUTATOR,
    missing_dollar::MUTATOR,
    missing_dot_slash::MUTATOR,
    missing_flag::MUTATOR,
    missing_r_flag::MUTATOR,
    missing_subcommand::MUTATOR,
    other_generator::MUTATOR,
    sh_for_bash::MUTATOR,
    single_equals::MUTATOR,
    single_hyphen::MUTATOR,
    subcommand_typo::MUTATOR,
    typographic_dash::MUTATOR,
    unknown_target::MUTATOR,
    unquoted_bound::MUTATOR,
    wrong_conda_environment::MUTATOR,
    absent_file::MUTATOR,
    absent_setup_script::MUTATOR,
    missing_cd::MUTATOR,
    stale_branch::MUTATOR,
    stray_cd::MUTATOR,
    windows_activation_path::MUTATOR,
    wrong_directory::MUTATOR,
    wrong_environment_path::MUTATOR,
    wrong_file_path::MUTATOR,
    wrong_project_path::MUTATOR,
    wrong_requirements_path::MUTATOR,
    install_before_activation::MUTATOR,
    missing_activation::MUTATOR,
    missing_prerequisite::MUTATOR,
    step_too_late::MUTATOR,
    steps_out_of_order::MUTATOR,
    conflicting_version::MUTATOR,
    outdated_pip::MUTATOR,
    python_too_new::MUTATOR,
    python_too_old::MUTATOR,
    removed_command::MUTATOR,
    removed_option::MUTATOR,
    retired_compiler::MUTATOR,
    unreleased_version::MUTATOR,
    missing_variable::MUTATOR,
    offline_install::MUTATOR,
    overwritten_path::MUTATOR,
    script_not_executable::MUTATOR,
    unexported_variable::MUTATOR,
    user_install_in_environment::MUTATOR,
];

mod prelude {
    pub(super) use rand::seq::IndexedRandom;
    pub(super) use rand_chacha::ChaCha8Rng;

    pub(super) use super::Mutator;
    #[cfg(test)]
    pub(super) use super::proposed;
    pub(super) use crate::ecosystem::InstallArgument;
    pub(super) use crate::ecosystem::slips::{neighbours, typo};
    pub(super) use crate::ecosystem::{Proposal, Setup, Site};
    pub(super) use crate::fault::ErrorType;
}

/// The script after each proposal for it, in a small project.
#[cfg(test)]
fn proposed(mutator: &Mutator, script: &str) -> Vec<String> {
    let facts = crate::ecosystem::Facts::of(&[
        (
            "pyproject.toml",
            "build-system.requires = ['hatchling']\ndependency-groups.dev = []\n[project]\nrequires-python = '>=3.9,<3.13'\ndependencies = ['click>=8.1']\noptional-dependencies.test = []",
        ),
        ("requirements.txt", ""),
        ("requirements-dev.txt", ""),
        ("requirements/base.txt", ""),
        ("scripts/seed.sh", ""),
        ("src/kelp.py", ""),
    ]);
    let steps = crate::text::document::commands_of_script(script);
    let steps = || steps.iter().map(String::as_str);
    let setup = Setup::new(steps(), &facts);
    let mut rng = crate::fault::seeded(0, "", "");
    let proposals = setup
        .sites
        .iter()
        .filter_map(|site| (mutator.propose)(site, &setup, &mut rng));
    proposals
        .map(|proposal| {
            let planned = crate::fault::Edit::plan(&Vec::from_iter(&proposal.edits), steps());
            planned
                .into_iter()
                .map(|(_, text)| text)
                .collect::<Vec<_>>()
                .join("\n")
        })
        .collect()
}
