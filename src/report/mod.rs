//! Views for a terminal. No I/O.

mod added;
mod generation;
mod instance;
mod scores;
mod table;

pub(crate) use added::{outcomes, sketch};
pub(crate) use generation::generation;
pub(crate) use instance::{instance, instances};
pub(crate) use scores::scores;
pub(crate) use table::table;
