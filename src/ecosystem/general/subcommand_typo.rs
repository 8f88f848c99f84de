//! Misspells a subcommand.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "subcommand-typo",
    error_type: ErrorType::E2,
    field_kinds: &["command-typo"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, rng: &mut ChaCha8Rng) -> Option<Proposal> {
    let verb = site
        .call
        .operands()
        .next()
        .filter(|_| site.call.intent.pitfalls.rejects_unknown_verb)?;
    let wrong = typo(&verb.value, rng)?;
    let description = format!(
        "`{}` is misspelled as `{wrong}`, which {} does not know.",
        verb.value, site.call.tool
    );
    site.change(verb, &verb.value, &wrong, description)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(proposed(&MUTATOR, "uv sync"), ["uv sycn"]);
        assert_eq!(proposed(&MUTATOR, "make test"), [""; 0]);
    }
}
