//! Writes what mutators and models propose into a document, as faults that are still to be proven. No I/O.

mod candidates;
mod custom;
mod invented;
mod realism;
mod suggestion;
mod workbench;

pub(crate) use candidates::candidates;
pub(crate) use custom::CustomMutator;
pub use custom::Mutation;
pub(crate) use invented::without_invented_packages;
pub(crate) use suggestion::Suggestion;
pub(crate) use workbench::{Flaw, Workbench};
