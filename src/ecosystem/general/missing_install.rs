//! Leaves out the step that installs what a later step runs.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "missing-install",
    error_type: ErrorType::E1,
    field_kinds: &["missing-dependency-install"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    if !matches!(site.call.verb(), "install" | "sync") {
        return None;
    }
    let (later, _) = setup.dependent(site)?;
    site.leave_out(
        later,
        format!(
            "The step `{}` is missing, so `{}` runs without the packages that it needs.",
            site.text, later.text
        ),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "pip install tox\ntox -e py"),
            ["tox -e py"]
        );
        assert_eq!(proposed(&MUTATOR, "pip install tox\ncd docs"), [""; 0]);
    }
}
