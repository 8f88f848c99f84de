//! Leaves one package out of a list for apt or conda.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "missing-system-package",
    error_type: ErrorType::E1,
    field_kinds: &["missing-system-package"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, rng: &mut ChaCha8Rng) -> Option<Proposal> {
    let names = Vec::from_iter(site.call.intent.package_words());
    if names.len() < 2 || !site.call.intent.pitfalls.lists_system_packages {
        return None;
    }
    // Headers are what a writer's own machine has without their noticing.
    let headers = names.iter().find(|(_, name)| name.ends_with("-dev"));
    let (word, name) = headers.or(names.choose(rng))?;
    Some(site.remove(
        word,
        word,
        format!("The package `{name}` is missing from the list, and the later steps need it."),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "apt install make libffi-dev gcc"),
            ["apt install make gcc"]
        );
        assert_eq!(proposed(&MUTATOR, "apt install make"), [""; 0]);
    }
}
