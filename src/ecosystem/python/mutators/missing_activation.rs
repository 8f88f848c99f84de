//! Never activates the environment that holds the tools of a later step.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "missing-activation",
    error_type: ErrorType::E6,
    field_kinds: &["missing-activation"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    if site.call.intent.activates.is_none() && !site.call.is("conda", "activate") {
        return None;
    }
    let (later, _) = setup.dependent(site)?;
    site.leave_out(later, format!("The step `{}` is missing, so `{}` runs outside the environment that has the project's packages.", site.text, later.text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, ". env/bin/activate\nuv pip install .\nkelp init"),
            ["uv pip install .\nkelp init"]
        );
        assert_eq!(
            proposed(&MUTATOR, ". env/bin/activate\npip install ."),
            [""; 0]
        );
    }
}
