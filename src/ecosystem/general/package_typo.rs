//! Misspells a package.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "package-typo",
    error_type: ErrorType::E1,
    field_kinds: &["package-name-typo"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, rng: &mut ChaCha8Rng) -> Option<Proposal> {
    let (word, name) = site.call.intent.package_words().next_back()?;
    // In an address, a slip in the host would send the request to a stranger.
    let (place, last) = name.split_at(name.rfind('/').map_or(0, |slash| slash + 1));
    let wrong = format!("{place}{}", typo(last, rng)?);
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
