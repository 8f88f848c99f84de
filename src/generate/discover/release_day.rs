//! When a project was released, as far as its files tell.

use regex::regex;

use crate::project::source::Checkout;
use crate::text::day::Day;
use crate::text::patterns::captures;

/// Time for what was released together with it to arrive.
const GRACE_DAYS: i64 = 14;
const GUESSED_AGE_DAYS: i64 = 730;
/// Build tools give every file this day or an earlier one, so that archives are reproducible.
const LAST_FIXED_DAY: &str = "2020-02-02";

/// A day on which the package index still had what the project was written for.
pub(super) fn of(checkout: &Checkout, today: Day) -> Day {
    let times = checkout.entries.iter().filter_map(|entry| {
        checkout
            .root
            .join(&entry.path)
            .metadata()
            .ok()?
            .modified()
            .ok()
    });
    let stamped = times
        .map(Day::from)
        .max()
        .filter(|day| day.to_string().as_str() > LAST_FIXED_DAY);
    let is_log = |path: &&str| {
        regex!(r"(?i)^(?:docs?/)?(?:change|news|history|release)[^/]*$").is_match(path)
    };
    let logs = checkout
        .facts
        .paths()
        .filter(is_log)
        .filter_map(|path| checkout.read(path).ok());
    let logged = logs
        .flat_map(|text| captures(regex!(r"\b(20\d\d-\d\d-\d\d)\b"), &text))
        .filter_map(|day| day.parse().ok());
    // A checkout's files are stamped with the day on which it was made.
    let is_past = |day: &Day| *day < today.plus(-GRACE_DAYS);
    let known = stamped
        .filter(is_past)
        .or_else(|| logged.filter(is_past).max());
    known.map_or(today.plus(-GUESSED_AGE_DAYS), |day| day.plus(GRACE_DAYS))
}
