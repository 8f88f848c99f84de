//! Ways to break the shell's commands, git and apt, one to a file.

mod broken_continuation;
mod misnamed_copy;
mod misnamed_system_package;
mod missing_cd;
mod missing_data_step;
mod missing_dollar;
mod missing_dot_slash;
mod missing_index_update;
mod missing_owner;
mod missing_service_start;
mod missing_variable;
mod sh_for_bash;
mod stale_branch;
mod typographic_dash;
mod unexported_variable;
mod wrong_address;
mod wrong_directory;

use crate::ecosystem::interface::Mutator;

pub(super) const ALL: &[Mutator] = &[
    broken_continuation::MUTATOR,
    misnamed_copy::MUTATOR,
    misnamed_system_package::MUTATOR,
    missing_cd::MUTATOR,
    missing_data_step::MUTATOR,
    missing_dollar::MUTATOR,
    missing_dot_slash::MUTATOR,
    missing_index_update::MUTATOR,
    missing_owner::MUTATOR,
    missing_service_start::MUTATOR,
    missing_variable::MUTATOR,
    sh_for_bash::MUTATOR,
    stale_branch::MUTATOR,
    typographic_dash::MUTATOR,
    unexported_variable::MUTATOR,
    wrong_address::MUTATOR,
    wrong_directory::MUTATOR,
];
