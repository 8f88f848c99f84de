//! Drops a setting from a snippet, or an item from a list in it.

use super::prelude::*;

pub(super) const MUTATOR: ProseMutator = ProseMutator {
    name: "dropped-item",
    error_type: ErrorType::E8,
    field_kinds: &["missing-env-var"],
    propose,
};

fn propose(worded: &Worded<'_>, _: &mut ChaCha8Rng) -> Vec<Rewording> {
    let (text, settings) = (worded.text(), worded.settings());
    let mut proposals = Vec::new();
    for setting in &settings {
        if let [.., before, last] = &setting.items[..] {
            let problem = format!("lacks {}", &text[last.clone()]);
            proposals.push(worded.change_value(setting, before.end..last.end, "", &problem));
        }
        // With the line break before it, so the first line stays.
        if let Some(start) = text[..setting.key.start].rfind('\n') {
            proposals.push(worded.change_value(
                setting,
                start..setting.value.end,
                "",
                "is not set",
            ));
        }
    }
    proposals
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            reworded_snippet(&MUTATOR, "apps = [a, b]\nport = 80"),
            ["apps = [a]\nport = 80", "apps = [a, b]"]
        );
        assert_eq!(reworded_snippet(&MUTATOR, "port = 80"), [""; 0]);
    }
}
