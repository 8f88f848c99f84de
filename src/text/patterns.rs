//! Matching by patterns.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use regex::Regex;

/// The first group of each match of `pattern`, in which `^` begins a line.
pub(crate) fn captures(pattern: &str, text: &str) -> Vec<String> {
    // Compiling costs far more than matching, and some callers come once for each step.
    static COMPILED: Mutex<BTreeMap<String, Arc<Regex>>> = Mutex::new(BTreeMap::new());
    let compile = || Regex::new(&format!("(?mR){pattern}")).expect("patterns are fixed");
    let regex = Arc::clone(
        COMPILED
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(pattern.to_owned())
            .or_insert_with(|| compile().into()),
    );
    regex
        .captures_iter(text)
        .filter_map(|found| Some(found.get(1)?.as_str().trim().to_owned()))
        .collect()
}
