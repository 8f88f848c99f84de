//! Writes `go get` for `go install`, as instructions did before Go 1.18.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "get-for-install",
    error_type: ErrorType::E7,
    field_kinds: &["removed-command"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let verb = site
        .call
        .argument(&["install"])
        .filter(|_| site.call.is("go", "install"))?;
    site.change(
        verb,
        "install",
        "get",
        "Since Go 1.18, `go get` builds and installs nothing; that takes `go install`.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "go install ./cmd/kelp"),
            ["go get ./cmd/kelp"]
        );
        assert_eq!(proposed(&MUTATOR, "cargo install kelp"), [""; 0]);
    }
}
