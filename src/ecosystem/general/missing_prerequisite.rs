//! Leaves out the step that prepares something for a later one.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "missing-prerequisite",
    error_type: ErrorType::E6,
    field_kinds: &["missing-prerequisite-step"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    // Missing installs, folders, variables and activations have mutators of their own.
    if matches!(site.call.tool.as_str(), "cd" | "export" | "git")
        || matches!(site.call.verb(), "install" | "sync" | "update" | "activate")
        || site.call.intent.activates.is_some()
    {
        return None;
    }
    let (later, what) = setup.dependent(site)?;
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
        assert_eq!(
            proposed(&MUTATOR, "python -m venv env\n. env/bin/activate"),
            [". env/bin/activate"]
        );
        assert_eq!(proposed(&MUTATOR, "cd kelp\nmake"), [""; 0]);
    }
}
