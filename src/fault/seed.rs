//! Randomness that a seed repeats.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use sha2::{Digest, Sha256};

/// A generator of its own for each recipe and purpose, so that none shifts another.
pub(crate) fn seeded(seed: u64, recipe: &str, purpose: &str) -> ChaCha8Rng {
    ChaCha8Rng::from_seed(Sha256::digest(format!("{seed}/{recipe}/{purpose}")).into())
}
