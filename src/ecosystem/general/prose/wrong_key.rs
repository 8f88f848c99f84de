//! Calls a setting of a snippet by a name that the project does not read.

use rand::seq::IndexedRandom;

use super::Setting;
use super::prelude::*;
use crate::ecosystem::interface::renaming::other_names;

pub(super) const MUTATOR: ProseMutator = ProseMutator {
    name: "wrong-key",
    error_type: ErrorType::E8,
    field_kinds: &["missing-env-var"],
    propose,
};

fn propose(worded: &Worded<'_>, rng: &mut ChaCha8Rng) -> Vec<Rewording> {
    let mut change = |setting: &Setting| {
        let right = &worded.text()[setting.key.clone()];
        let wrong = other_names(right).choose(rng)?.clone();
        let description = format!("The project reads the setting `{right}`, not `{wrong}`.");
        Some(worded.change(setting.key.clone(), &wrong, description))
    };
    Vec::from_iter(worded.settings().iter().filter_map(&mut change))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            reworded_snippet(&MUTATOR, "kelp = 1\nlisten_addr = a"),
            ["kelp = 1\nlisten_address = a"]
        );
    }
}
