//! Reading and writing text: documents with exact spans, shell grammar, tables. No I/O.

pub(crate) mod document;
pub(crate) mod json;
pub(crate) mod patterns;
pub(crate) mod printable;
pub(crate) mod sheet;
pub(crate) mod shell;
