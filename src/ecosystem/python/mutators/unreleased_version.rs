//! Pins a package to a version that was never released.

use crate::ecosystem::interface::prelude::*;
use rand::RngExt;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "unreleased-version",
    error_type: ErrorType::E7,
    field_kinds: &["nonexistent-version"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, rng: &mut ChaCha8Rng) -> Option<Proposal> {
    let (word, name) = site
        .call
        .intent
        .package_words()
        .find(|(word, name)| word.value == *name && site.call.tool == "pip")?;
    let version = format!(
        "{}.{}.{}",
        rng.random_range(1..=3_u32),
        rng.random_range(10..=19_u32),
        rng.random_range(6..=9_u32)
    );
    site.change(
        word,
        name,
        &format!("{name}=={version}"),
        format!("`{name}` is pinned to {version}, a version that was never released."),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "pip install tox"),
            ["pip install tox==2.19.8"]
        );
        assert_eq!(proposed(&MUTATOR, "pip install tox==4.0"), [""; 0]);
    }
}
