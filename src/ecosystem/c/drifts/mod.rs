//! Drifts of make, Autotools and CMake projects, one to a file.

mod change_prefix;
mod flip_default;
mod rename_target;
mod separate_install;

use crate::ecosystem::interface::Drifter;

pub(super) const ALL: &[Drifter] = &[
    change_prefix::DRIFTER,
    flip_default::DRIFTER,
    rename_target::DRIFTER,
    separate_install::DRIFTER,
];
