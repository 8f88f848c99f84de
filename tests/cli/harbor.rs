//! Task folders for Harbor.
