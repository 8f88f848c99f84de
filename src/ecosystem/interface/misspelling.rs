//! The ways in which people mistype and misremember a name.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

/// Names that stand in for each other from one project to the next.
const NEIGHBOURS: &[&[&str]] = &[
    &["test", "tests", "testing"],
    &["dev", "devel", "develop"],
    &["scripts", "tools", "bin"],
    &["config", "conf", "settings"],
    &["example", "sample", "dist"],
    &["venv", ".venv", "env"],
    &["check", "test", "tests"],
    &["docs", "doc"],
    &["build", "_build"],
];
/// Nobody writes these in the plural.
const VERBS: &[&str] = &["all", "build", "check", "clean", "develop", "install"];

/// `word` with two inner letters exchanged or one left out.
pub(crate) fn typo(word: &str, rng: &mut ChaCha8Rng) -> Option<String> {
    let mut letters: Vec<char> = word.chars().collect();
    let spots: Vec<usize> = (1..letters.len().saturating_sub(1))
        .filter(|at| {
            letters[*at].is_ascii_lowercase()
                && letters[at + 1].is_ascii_lowercase()
                && letters[*at] != letters[at + 1]
        })
        .collect();
    if letters.len() < 4 || spots.is_empty() {
        return None;
    }
    let at = spots[rng.random_range(0..spots.len() as u32) as usize];
    if letters.len() > 5 && rng.random_bool(0.5) {
        letters.remove(at);
    } else {
        letters.swap(at, at + 1);
    }
    Some(letters.into_iter().collect())
}

/// Other names that a writer might have had in mind, likeliest first.
pub(crate) fn neighbours(name: &str) -> Vec<String> {
    let related = NEIGHBOURS
        .iter()
        .filter(|group| group.contains(&name))
        .flat_map(|group| group.iter())
        .map(ToString::to_string);
    let respelled = [
        name.replace('-', "_"),
        name.replace('_', "-"),
        match name.strip_suffix('s') {
            None if !VERBS.contains(&name) => format!("{name}s"),
            singular => singular.unwrap_or(name).to_owned(),
        },
    ];
    related
        .chain(respelled)
        .filter(|other| other != name && !other.is_empty())
        .collect()
}
