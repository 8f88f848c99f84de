//! Matching by patterns.

use regex::Regex;

/// The first group of each match, trimmed.
pub(crate) fn captures(pattern: &Regex, text: &str) -> Vec<String> {
    let group = |found: regex::Captures<'_>| Some(found.get(1)?.as_str().trim().to_owned());
    Vec::from_iter(pattern.captures_iter(text).filter_map(group))
}

/// The first group of the last few matches of each pattern, the last first.
pub(crate) fn latest_captures(patterns: &[&Regex], text: &str) -> Vec<String> {
    let latest = |pattern: &&Regex| captures(pattern, text).into_iter().rev().take(3);
    Vec::from_iter(patterns.iter().flat_map(latest))
}
