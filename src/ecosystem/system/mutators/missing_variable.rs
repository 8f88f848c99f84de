//! Leaves out the export of a variable that a later step reads.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "missing-variable",
    error_type: ErrorType::E8,
    field_kinds: &["missing-env-var"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let (later, what) = setup
        .dependent(site)
        .filter(|_| site.call.tool == "export")?;
    site.leave_out(
        later,
        format!(
            "The step `{}` is missing, so `{}` runs without {what}.",
            site.text, later.text
        ),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(proposed(&MUTATOR, "export MODE=dev\nmake"), ["make"]);
        assert_eq!(proposed(&MUTATOR, "export MODE=dev"), [""; 0]);
    }
}
