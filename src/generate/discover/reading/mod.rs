//! What a project's documents say: their commands, sentences and links. No I/O.

pub(super) mod asks;
pub(super) mod documents;
pub(super) mod item;
pub(super) mod links;
pub(super) mod manual;
