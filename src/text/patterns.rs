//! Matching by patterns.

use regex::Regex;

/// The first group of each match, trimmed.
pub(crate) fn captures(pattern: &Regex, text: &str) -> Vec<String> {
    let group = |found: regex::Captures<'_>| Some(found.get(1)?.as_str().trim().to_owned());
    Vec::from_iter(pattern.captures_iter(text).filter_map(group))
}
