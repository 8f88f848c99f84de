//! Swaps two items of a list in a snippet.

use super::Setting;
use super::prelude::*;

pub(super) const MUTATOR: ProseMutator = ProseMutator {
    name: "swapped-items",
    error_type: ErrorType::E6,
    field_kinds: &["steps-out-of-order"],
    propose,
};

fn propose(worded: &Worded<'_>, _: &mut ChaCha8Rng) -> Vec<Rewording> {
    let text = worded.text();
    let swap = |setting: &Setting| {
        let [first, second, ..] = &setting.items[..] else {
            return None;
        };
        let swapped =
            [second.clone(), first.end..second.start, first.clone()].map(|part| &text[part]);
        Some(worded.change_value(
            setting,
            first.start..second.end,
            &swapped.concat(),
            "has its items in the wrong order",
        ))
    };
    Vec::from_iter(worded.settings().iter().filter_map(swap))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            reworded_snippet(&MUTATOR, "apps = ['a', 'b']\nurl = redis://a:1"),
            ["apps = ['b', 'a']\nurl = redis://a:1"]
        );
    }
}
