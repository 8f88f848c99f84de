//! Views for a terminal. No I/O.

mod generation;
mod table;

pub(crate) use generation::generation;
pub(crate) use table::table;
