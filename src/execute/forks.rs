//! Where answers that begin alike go different ways. A snapshot there serves them all. No I/O.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// What follows a state, in the answers that are known.
#[derive(PartialEq, Eq)]
enum Next {
    One(String),
    Several,
    /// It was reached, and is no place to stop again.
    Settled,
}

/// By the keys of states.
#[derive(Default)]
pub(super) struct Forks(Mutex<HashMap<String, Next>>);

impl Forks {
    fn states(&self) -> MutexGuard<'_, HashMap<String, Next>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes an answer by the keys of its states and of its `verdict`.
    pub fn add(&self, keys: &[String], verdict: &String) {
        let mut states = self.states();
        for (key, next) in keys.iter().zip(keys[1..].iter().chain([verdict])) {
            let known = states.entry(key.clone());
            let known = known.or_insert_with(|| Next::One(next.clone()));
            if matches!(known, Next::One(other) if other != next) {
                *known = Next::Several;
            }
        }
    }

    pub fn is_open(&self, key: &str) -> bool {
        self.states().get(key) == Some(&Next::Several)
    }

    pub fn settle(&self, key: &str) {
        self.states().insert(key.to_owned(), Next::Settled);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_state_is_a_fork_once_two_answers_leave_it_differently() {
        let forks = Forks::default();
        let add = |keys: &str, verdict: &str| {
            forks.add(
                &Vec::from_iter(keys.chars().map(String::from)),
                &verdict.into(),
            );
            String::from_iter("abcd".chars().filter(|key| forks.is_open(&key.to_string())))
        };
        assert_eq!(add("abc", "1"), "");
        assert_eq!(add("abc", "1"), "");
        assert_eq!(add("abd", "2"), "b");
        assert_eq!(add("abc", "3"), "bc");
        forks.settle("b");
        assert_eq!(add("ab", "4"), "c");
    }
}
