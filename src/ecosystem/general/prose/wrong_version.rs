//! Asks in a sentence for an earlier version than the project needs.

use regex::regex;

use super::prelude::*;
use crate::fault::Slot;

pub(super) const MUTATOR: ProseMutator = ProseMutator {
    name: "wrong-version",
    error_type: ErrorType::E7,
    field_kinds: &["python-too-old", "toolchain-too-old"],
    propose,
};

fn propose(worded: &Worded<'_>, _: &mut ChaCha8Rng) -> Vec<Rewording> {
    let change = |slot: Slot| {
        let right = &worded.text()[slot.range.clone()];
        let parts = regex!(r"^(\d+)\.(\d+)(?:\.\d+)?$").captures(right)?;
        let wrong = match (parts[1].parse::<u32>().ok()?, parts[2].parse::<u32>().ok()?) {
            (major, 0) => format!("{}.0", major.checked_sub(1)?),
            (major, minor) => format!("{major}.{}", minor - 1),
        };
        let description =
            format!("Version {wrong} is too old for the project, which works with {right}.");
        Some(worded.change(slot.range, &wrong, description))
    };
    Vec::from_iter(worded.slots().into_iter().filter_map(change))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            reworded(
                &MUTATOR,
                "Get idna 3.4.",
                1,
                "idna 3.4",
                "pip install {{idna}}=={{3.4}}"
            ),
            ["Get idna 3.3."]
        );
    }
}
