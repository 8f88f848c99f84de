//! What packaging files and commands mean, and the ways to break them. No I/O.

mod call;
mod facts;
mod mutators;
mod needs;
mod packages;
mod proposal;
mod requirements;
mod setup;
mod slips;
mod subject;
mod toolchain;

pub(crate) use call::{Call, calls};
pub(crate) use facts::Facts;
pub(crate) use mutators::{MUTATORS, Mutator};
pub(crate) use packages::{InstallArgument, normalize_name, requested_packages};
pub(crate) use proposal::Proposal;
pub(crate) use setup::{Setup, Site};
pub(crate) use subject::Subject;
