//! The part of a project's files that a model is shown. No I/O.

use crate::ecosystem::{self, Facts};

pub(super) fn beginning(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// The paths that are nearest to the root.
pub(super) fn top_files(facts: &Facts, most: usize) -> Vec<&str> {
    let mut files = Vec::from_iter(facts.paths());
    files.sort_by_key(|path| path.matches('/').count());
    files.truncate(most);
    files
}

/// The name and the first `bytes` of each.
pub(super) fn build_files(facts: &Facts, bytes: usize) -> impl Iterator<Item = (&str, &str)> {
    ecosystem::conventions()
        .flat_map(|names| names.build_files)
        .filter(|name| facts.has_file(name))
        .map(move |name| (*name, beginning(facts.text(name), bytes)))
}
