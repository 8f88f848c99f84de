//! Gives an amount in a snippet in another unit.

use regex::regex;

use super::Setting;
use super::prelude::*;

pub(super) const MUTATOR: ProseMutator = ProseMutator {
    name: "wrong-unit",
    error_type: ErrorType::E8,
    field_kinds: &["missing-env-var"],
    propose,
};

/// Each unit, and the one that is a thousandth or a sixtieth of it.
const SMALLER: &[(&str, &str)] = &[
    ("s", "ms"),
    ("m", "s"),
    ("h", "m"),
    ("MB", "KB"),
    ("GB", "MB"),
    ("M", "K"),
    ("G", "M"),
];

fn propose(worded: &Worded<'_>, _: &mut ChaCha8Rng) -> Vec<Rewording> {
    let text = worded.text();
    let change = |setting: &Setting| {
        let amount = regex!(r"^(\d+ ?)([A-Za-z]*)$").captures(&text[setting.value.clone()])?;
        let is_duration =
            regex!(r"(?i)timeout|interval|delay|ttl|age$").is_match(&text[setting.key.clone()]);
        let unit = match SMALLER.iter().find(|(unit, _)| *unit == &amount[2]) {
            Some((_, smaller)) => smaller,
            None if amount[2].is_empty() && is_duration => "s",
            None => return None,
        };
        Some(worded.change_value(
            setting,
            setting.value.clone(),
            &format!("{}{unit}", &amount[1]),
            "is given in another unit",
        ))
    };
    Vec::from_iter(worded.settings().iter().filter_map(change))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(reworded_snippet(&MUTATOR, "cache = 64MB"), ["cache = 64KB"]);
        assert_eq!(
            reworded_snippet(&MUTATOR, "timeout = 30\nport = 80"),
            ["timeout = 30s\nport = 80"]
        );
    }
}
