//! Uses a command that the tool has since dropped, such as `pyvenv` or `poetry shell`.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "removed-command",
    error_type: ErrorType::E7,
    field_kinds: &["removed-command"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    site.call.intent.pitfalls.removed_form?(site)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "python3 -m venv env\ncargo install --path ."),
            [
                "pyvenv env\ncargo install --path .",
                "python3 -m venv env\ncargo install"
            ]
        );
        assert_eq!(proposed(&MUTATOR, "virtualenv env"), [""; 0]);
    }
}
