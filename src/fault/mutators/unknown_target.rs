//! Calls a make target by a name that the Makefile does not have.

use super::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "unknown-target",
    error_type: ErrorType::E2,
    field_kinds: &["nonexistent-target"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let target = site
        .call
        .operands()
        .next()
        .filter(|_| site.call.tool == "make" && site.call.arguments.len() == 1)?;
    let targets = setup.facts.make_targets();
    // make is content with a target that names a folder.
    let wrong = neighbours(&target.value)
        .into_iter()
        .find(|other| !targets.contains(other) && !setup.facts.has_folder(other))?;
    site.change(
        target,
        &target.value,
        &wrong,
        format!(
            "There is no make target `{wrong}`; it is called `{}`.",
            target.value
        ),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(proposed(&MUTATOR, "make check"), ["make test"]);
        assert_eq!(proposed(&MUTATOR, "make"), [""; 0]);
    }
}
