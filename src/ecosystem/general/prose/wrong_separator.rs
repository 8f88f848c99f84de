//! Separates the items of a list in a snippet with another sign.

use super::Setting;
use super::prelude::*;

pub(super) const MUTATOR: ProseMutator = ProseMutator {
    name: "wrong-separator",
    error_type: ErrorType::E2,
    field_kinds: &["other-shell-syntax"],
    propose,
};

fn propose(worded: &Worded<'_>, _: &mut ChaCha8Rng) -> Vec<Rewording> {
    let text = worded.text();
    let change = |setting: &Setting| {
        let part = setting.items.first()?.start..setting.items.last()?.end;
        let list = &text[part.clone()];
        let other = match list.contains(',') {
            true => list.replace(", ", ",").replace(',', " "),
            false => list.replace(':', ","),
        };
        // In brackets it would be a plain slip of the language.
        (part == setting.value).then(|| {
            worded.change_value(
                setting,
                part,
                &other,
                "has another separator than the project splits it at",
            )
        })
    };
    Vec::from_iter(worded.settings().iter().filter_map(change))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(reworded_snippet(&MUTATOR, "apps = a, b"), ["apps = a b"]);
        assert_eq!(
            reworded_snippet(&MUTATOR, "path: lib:src"),
            ["path: lib,src"]
        );
        assert_eq!(
            reworded_snippet(&MUTATOR, "apps = [a, b]\nhost = a:80"),
            [""; 0]
        );
    }
}
