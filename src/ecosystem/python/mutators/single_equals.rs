//! Writes a pip version pin with one equals sign.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "single-equals",
    error_type: ErrorType::E2,
    field_kinds: &["single-equals-pin"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let (word, name) = site
        .call
        .intent
        .package_words()
        .find(|(word, _)| site.call.tool == "pip" && word.value.contains("=="))?;
    site.change(
        word,
        "==",
        "=",
        format!(
            "The version of `{name}` is pinned with `=`, which pip does not accept; it takes `==`."
        ),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "pip install tox==4.1"),
            ["pip install tox=4.1"]
        );
        assert_eq!(proposed(&MUTATOR, "conda install tox==4.1"), [""; 0]);
    }
}
