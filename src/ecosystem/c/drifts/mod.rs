//! Drifts of make and CMake projects, one to a file.

mod flip_default;
mod rename_target;

use crate::ecosystem::interface::Drifter;

pub(super) const ALL: &[Drifter] = &[flip_default::DRIFTER, rename_target::DRIFTER];
