//! Ways to break cargo, one to a file.

mod unknown_feature;

use crate::ecosystem::interface::Mutator;

pub(super) const ALL: &[Mutator] = &[unknown_feature::MUTATOR];
