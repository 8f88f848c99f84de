//! Leaves one package out of a list for apt or conda.

use super::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "missing-system-package",
    error_type: ErrorType::E1,
    field_kinds: &["missing-system-package"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, rng: &mut ChaCha8Rng) -> Option<Proposal> {
    let names = site.call.registry_names();
    if names.len() < 2 || !matches!(site.call.tool.as_str(), "apt" | "conda") {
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
