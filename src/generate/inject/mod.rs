//! Writes what mutators and models propose into a document, as faults that are still to be proven. No I/O.

mod candidates;
mod custom;
mod fault_writer;
mod invented;
mod realism;
mod suggestion;

pub(crate) use candidates::candidates;
pub(crate) use custom::CustomMutator;
pub use custom::Mutation;
pub(crate) use fault_writer::{FaultWriter, Flaw};
pub(crate) use invented::without_invented_packages;
pub(crate) use suggestion::Suggestion;
