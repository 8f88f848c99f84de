//! Leaves out the refresh of apt's package lists.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "missing-index-update",
    error_type: ErrorType::E1,
    field_kinds: &["missing-index-update"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let install = setup
        .after(site)
        .find(|later| later.call.is("apt", "install"))
        .filter(|_| site.call.is("apt", "update"))?;
    site.leave_out(
        install,
        format!(
            "The step `{}` is missing, so apt has no package lists and cannot locate the packages.",
            site.text
        ),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "apt update\napt install make"),
            ["apt install make"]
        );
        assert_eq!(proposed(&MUTATOR, "apt update"), [""; 0]);
    }
}
