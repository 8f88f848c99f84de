//! The part of a project's files that a model is shown. No I/O.

use std::collections::{BTreeMap, BTreeSet};

use regex::regex;

use crate::ecosystem::{self, Facts};
use crate::fault::Files;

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

/// The first `bytes` of a text, with a line that says so if there is more.
pub(super) fn excerpt(text: &str, bytes: usize) -> String {
    match beginning(text, bytes) {
        part if part.len() < text.len() => format!("{part}\n[The rest is not shown.]"),
        whole => whole.to_owned(),
    }
}

/// The name and an [`excerpt`] of each.
pub(super) fn build_files(facts: &Facts, bytes: usize) -> impl Iterator<Item = (&str, String)> {
    ecosystem::conventions()
        .flat_map(|names| names.build_files)
        .filter(|name| facts.has_file(name))
        .map(move |name| (*name, excerpt(facts.text(name), bytes)))
}

/// The files that have the rarer words of `steps` in their text or path, those with most first.
pub(super) fn named_files<'a>(
    files: &'a Files,
    steps: &str,
    most: usize,
) -> Vec<(&'a str, &'a str)> {
    let words = BTreeSet::from_iter(
        regex!(r"\w[\w.-]{3,}")
            .find_iter(steps)
            .map(|word| word.as_str()),
    );
    let mut scores: BTreeMap<(&str, &str), usize> = BTreeMap::new();
    for word in words {
        let having = files.iter().filter(|(path, text)| {
            path.ends_with(word) || ecosystem::is_source(path) && text.contains(word)
        });
        let having = Vec::from_iter(having);
        for file in &having {
            *scores.entry(*file).or_default() += 1000 / having.len();
        }
    }
    let mut found = Vec::from_iter(scores.keys().copied());
    found.sort_by_key(|file| std::cmp::Reverse(scores[file]));
    found.truncate(most);
    found
}
