//! Forbids the download of packages that nothing else provides.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "offline-install",
    error_type: ErrorType::E8,
    field_kinds: &["wrong-or-missing-flag"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let option = site.call.intent.pitfalls.offline_option?;
    let description = format!(
        "`{option}` keeps {} from downloading anything, and the packages that it needs are not on the machine.",
        site.call.tool
    );
    site.call
        .argument(&[option])
        .is_none()
        .then_some(site.add_after(site.call.operands().next()?, option, description))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "pip install .\ncargo build"),
            [
                "pip install --no-index .\ncargo build",
                "pip install .\ncargo build --offline"
            ]
        );
        assert_eq!(proposed(&MUTATOR, "pip install --no-index ."), [""; 0]);
    }
}
