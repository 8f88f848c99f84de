//! Moves a step up across several others, to before the one that it needs.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "step-too-early",
    error_type: ErrorType::E6,
    field_kinds: &["steps-out-of-order"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let (needer, what) = setup
        .dependent(site)
        .filter(|(needer, _)| needer.step > site.step + 1)?;
    let description = format!(
        "`{}` comes before `{}`, so it runs without {what}.",
        needer.text, site.text
    );
    needer.advance(site, setup.before(needer).last()?, description)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "mkdir out\necho a\ncd out"),
            ["cd out\nmkdir out\necho a"]
        );
        assert_eq!(proposed(&MUTATOR, "mkdir out\ncd out"), [""; 0]);
    }
}
