//! Shards and their merging.
