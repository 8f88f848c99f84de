//! Ways to break Python's tools, one to a file.

mod absent_setup_script;
mod conflicting_version;
mod dropped_pin;
mod executed_activation;
mod foreign_activation;
mod import_name;
mod install_before_activation;
mod interpreter;
mod misnamed_package;
mod misplaced_flag;
mod missing_activation;
mod missing_build_backend;
mod missing_extra;
mod missing_r_flag;
mod not_editable;
mod outdated_pip;
mod python_too_new;
mod python_too_old;
mod removed_option;
mod single_equals;
mod skipped_dependencies;
mod unknown_group;
mod unreleased_version;
mod user_install_in_environment;
mod windows_activation_path;
mod wrong_conda_environment;
mod wrong_environment_path;
mod wrong_extra;
mod wrong_requirements_path;

use crate::ecosystem::interface::Mutator;

pub(super) const ALL: &[Mutator] = &[
    absent_setup_script::MUTATOR,
    conflicting_version::MUTATOR,
    dropped_pin::MUTATOR,
    executed_activation::MUTATOR,
    foreign_activation::MUTATOR,
    import_name::MUTATOR,
    install_before_activation::MUTATOR,
    misnamed_package::MUTATOR,
    misplaced_flag::MUTATOR,
    missing_activation::MUTATOR,
    missing_build_backend::MUTATOR,
    missing_extra::MUTATOR,
    missing_r_flag::MUTATOR,
    not_editable::MUTATOR,
    outdated_pip::MUTATOR,
    python_too_new::MUTATOR,
    python_too_old::MUTATOR,
    removed_option::MUTATOR,
    single_equals::MUTATOR,
    skipped_dependencies::MUTATOR,
    unknown_group::MUTATOR,
    unreleased_version::MUTATOR,
    user_install_in_environment::MUTATOR,
    windows_activation_path::MUTATOR,
    wrong_conda_environment::MUTATOR,
    wrong_environment_path::MUTATOR,
    wrong_extra::MUTATOR,
    wrong_requirements_path::MUTATOR,
];
