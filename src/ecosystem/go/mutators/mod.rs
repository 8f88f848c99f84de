//! Ways to break the go command, one to a file.

mod get_for_install;
mod unvendored_build;

use crate::ecosystem::interface::Mutator;

pub(super) const ALL: &[Mutator] = &[get_for_install::MUTATOR, unvendored_build::MUTATOR];
