//! Ways to break a native build, one to a file.

mod absent_compiler;
mod compiler;
mod other_generator;
mod retired_compiler;
mod unknown_target;

use crate::ecosystem::interface::Mutator;

pub(super) const ALL: &[Mutator] = &[
    absent_compiler::MUTATOR,
    other_generator::MUTATOR,
    retired_compiler::MUTATOR,
    unknown_target::MUTATOR,
];
