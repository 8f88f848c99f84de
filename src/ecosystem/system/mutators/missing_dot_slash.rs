//! Calls one of the project's scripts without `./`.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "missing-dot-slash",
    error_type: ErrorType::E2,
    field_kinds: &["other-shell-syntax"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let name = site
        .call
        .program
        .value
        .strip_prefix("./")
        .filter(|name| !name.contains('/'))?;
    site.change(&site.call.program, "./", "", format!("`{name}` lacks the leading `./`, and the shell does not look for programs in the current folder."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "./configure --quiet"),
            ["configure --quiet"]
        );
        assert_eq!(proposed(&MUTATOR, "../configure"), [""; 0]);
    }
}
