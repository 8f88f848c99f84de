//! Which model is asked, and within which limits.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use super::Endpoint;

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub endpoint: Endpoint,
    pub name: String,
    /// For one reply, with its reasoning.
    pub max_tokens: u32,
    /// If the user has not chosen it, it gives way to a server that takes less.
    pub is_max_tokens_chosen: bool,
    pub temperature: Option<f64>,
    pub timeout: Duration,
    /// Requests at once.
    pub jobs: usize,
    /// No request starts once this many tokens are spent.
    pub budget: Option<u64>,
    /// The tokens that count against that. Several models may share them.
    pub spent: Arc<AtomicU64>,
    /// Replies are cached for this seed alone, so that another gives another sample.
    pub seed: u64,
}
