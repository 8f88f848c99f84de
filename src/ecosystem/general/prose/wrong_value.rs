//! Gives another name, port, number or switch in a sentence or a snippet.

use std::ops::Range;

use rand::seq::IndexedRandom;
use regex::regex;

use super::prelude::*;
use crate::ecosystem::interface::renaming::other_names;

pub(super) const MUTATOR: ProseMutator = ProseMutator {
    name: "wrong-value",
    error_type: ErrorType::E8,
    field_kinds: &["missing-env-var"],
    propose,
};

fn other_value(right: &str, rng: &mut ChaCha8Rng) -> Option<String> {
    let opposites = [
        ["true", "false"],
        ["True", "False"],
        ["yes", "no"],
        ["on", "off"],
    ];
    if let Some(pair) = opposites.iter().find(|pair| pair.contains(&right)) {
        return Some(pair[usize::from(pair[0] == right)].to_owned());
    }
    if let Ok(number) = right.parse::<u32>() {
        return Some(
            if number > 1023 {
                number + 1
            } else {
                number * 2
            }
            .to_string(),
        );
    }
    let plain = Some(format!("{right}_dev")).filter(|_| regex!(r"^[a-z]+$").is_match(right));
    other_names(right).choose(rng).cloned().or(plain)
}

fn propose(worded: &Worded<'_>, rng: &mut ChaCha8Rng) -> Vec<Rewording> {
    let (text, prerequisites) = (worded.text(), worded.prerequisites());
    let named = worded
        .slots()
        .into_iter()
        .filter(|slot| slot.meaning.is_none() && !prerequisites.contains(slot));
    // Of an address or a path, the last part.
    let values = worded
        .settings()
        .into_iter()
        .filter(|setting| setting.items.is_empty())
        .filter_map(|setting| {
            let last = regex!(r#"([\w.-]+)["']?$"#)
                .captures(&text[setting.value.clone()])?
                .get(1)?;
            Some(setting.value.start + last.start()..setting.value.start + last.end())
        });
    let change = |part: Range<usize>| {
        let right = &text[part.clone()];
        let wrong = other_value(right, rng)?;
        Some(worded.change(
            part,
            &wrong,
            format!("This step says `{wrong}`, where the project needs `{right}`."),
        ))
    };
    Vec::from_iter(
        named
            .map(|slot| slot.range)
            .chain(values)
            .filter_map(change),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            reworded_snippet(&MUTATOR, "url = redis://a:6379"),
            ["url = redis://a:6380"]
        );
        assert_eq!(
            reworded_snippet(&MUTATOR, "DEBUG = True"),
            ["DEBUG = False"]
        );
        assert_eq!(
            reworded(&MUTATOR, "Create `sea`.", 1, "sea", "createdb {{sea}}"),
            ["Create `sea_dev`."]
        );
        assert_eq!(
            reworded(&MUTATOR, "Get jq.", 1, "jq", "apt-get install {{jq}}"),
            [""; 0]
        );
    }
}
