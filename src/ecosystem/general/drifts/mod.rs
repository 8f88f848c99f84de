//! Drifts that any project can have, one to a file.

mod names;
mod rename_command;
mod rename_file;
mod rename_option;
mod rename_setting;
mod rename_variable;

use crate::ecosystem::interface::Drifter;

pub(crate) use names::renamed_everywhere;

pub(in crate::ecosystem) const ALL: &[Drifter] = &[
    rename_command::DRIFTER,
    rename_file::DRIFTER,
    rename_option::DRIFTER,
    rename_setting::DRIFTER,
    rename_variable::DRIFTER,
];
