//! A pinned project, its recipe and its workspace.

pub(crate) mod recipe;
pub(crate) mod source;
