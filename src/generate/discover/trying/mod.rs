//! Runs procedures in Docker, mends them, and proves one.

pub(super) mod adviser;
pub(super) mod checks;
pub(super) mod mending;
pub(super) mod prompts;
pub(super) mod search;
pub(super) mod trial;
