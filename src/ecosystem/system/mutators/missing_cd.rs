//! Never enters the folder that later steps work in.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "missing-cd",
    error_type: ErrorType::E4,
    field_kinds: &["missing-cd"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let (later, _) = setup.dependent(site).filter(|_| site.call.tool == "cd")?;
    site.leave_out(
        later,
        format!(
            "The step `{}` is missing, so `{}` runs in the wrong folder.",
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
            proposed(&MUTATOR, "cd kelp\npip install tox\nmake"),
            ["pip install tox\nmake"]
        );
        assert_eq!(proposed(&MUTATOR, "cd kelp\npip install tox"), [""; 0]);
    }
}
