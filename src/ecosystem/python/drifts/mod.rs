//! Drifts of Python projects, one to a file.

mod generated;
mod move_dependency;
mod rename_extra;
mod require_variable;

use crate::ecosystem::interface::Drifter;

pub(super) const ALL: &[Drifter] = &[
    move_dependency::DRIFTER,
    rename_extra::DRIFTER,
    require_variable::DRIFTER,
];
