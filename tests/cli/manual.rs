//! The commands and paths in the docs.
