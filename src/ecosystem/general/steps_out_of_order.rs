//! Puts a step before the one that it needs.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "steps-out-of-order",
    error_type: ErrorType::E6,
    field_kinds: &["steps-out-of-order"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let (next, what) = setup.dependent(site)?;
    site.swap(
        next,
        format!(
            "`{}` comes before `{}`, so it runs without {what}.",
            next.text, site.text
        ),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "./configure\nmake"),
            ["make\n./configure"]
        );
        assert_eq!(proposed(&MUTATOR, "make\nmake install"), [""; 0]);
    }
}
