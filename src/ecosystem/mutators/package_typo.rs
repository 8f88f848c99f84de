//! Misspells a package.

use super::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "package-typo",
    error_type: ErrorType::E1,
    field_kinds: &["package-name-typo"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, rng: &mut ChaCha8Rng) -> Option<Proposal> {
    let (word, name) = site.call.registry_names().into_iter().next_back()?;
    let wrong = typo(name, rng)?;
    site.change(
        word,
        name,
        &wrong,
        format!("The package `{name}` is misspelled as `{wrong}`."),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(proposed(&MUTATOR, "pip install mypy"), ["pip install myyp"]);
        assert_eq!(proposed(&MUTATOR, "pip install -e ."), [""; 0]);
    }
}
