//! What holds for the tools of every ecosystem: mutators, one to a file, that go by what each
//! says of its calls, and the names of archives.

mod absent_file;
pub(super) mod drifts;
mod missing_argument;
mod missing_flag;
mod missing_install;
mod missing_prerequisite;
mod missing_subcommand;
mod missing_system_package;
mod offline_install;
mod overwritten_path;
mod package_typo;
pub(super) mod prose;
mod removed_command;
mod script_not_executable;
mod single_hyphen;
mod step_too_early;
mod step_too_late;
mod steps_out_of_order;
mod stray_cd;
mod subcommand_typo;
mod unquoted_bound;
mod wrong_file_path;
mod wrong_project_path;

use crate::ecosystem::interface::{Mutator, is_version};

pub(super) const MUTATORS: &[Mutator] = &[
    absent_file::MUTATOR,
    missing_argument::MUTATOR,
    missing_flag::MUTATOR,
    missing_install::MUTATOR,
    missing_prerequisite::MUTATOR,
    missing_subcommand::MUTATOR,
    missing_system_package::MUTATOR,
    offline_install::MUTATOR,
    overwritten_path::MUTATOR,
    package_typo::MUTATOR,
    removed_command::MUTATOR,
    script_not_executable::MUTATOR,
    single_hyphen::MUTATOR,
    step_too_early::MUTATOR,
    step_too_late::MUTATOR,
    steps_out_of_order::MUTATOR,
    stray_cd::MUTATOR,
    subcommand_typo::MUTATOR,
    unquoted_bound::MUTATOR,
    wrong_file_path::MUTATOR,
    wrong_project_path::MUTATOR,
];

/// The package that the last part of an address names, where no registry's layout says otherwise.
pub(super) fn package_of_file(file: &str, is_folder: bool) -> &str {
    let endings = [
        ".whl",
        ".metadata",
        ".gz",
        ".bz2",
        ".xz",
        ".zip",
        ".crate",
        ".conda",
    ];
    if is_folder || !endings.iter().any(|ending| file.ends_with(ending)) {
        return file;
    }
    let version = file
        .match_indices(['-', '_'])
        .find(|(at, _)| is_version(file[at + 1..].split('-').next().unwrap_or("")));
    &file[..version.map_or(file.len(), |(at, _)| at)]
}
