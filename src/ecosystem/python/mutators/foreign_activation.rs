//! Activates the environment with another shell's script, or by its Windows path.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "foreign-activation",
    error_type: ErrorType::E2,
    field_kinds: &["wrong-activation-command", "other-shell-syntax"],
    propose,
};

const FORMS: &[(&str, &str)] = &[
    (
        r"\bin\activate",
        "The path has backslashes, which bash removes, so the activation script is not found.",
    ),
    (
        "/bin/activate.fish",
        "`activate.fish` is for the fish shell; bash cannot parse it and needs `activate`.",
    ),
    (
        "/bin/activate.csh",
        "`activate.csh` is for the C shell; bash cannot parse it and needs `activate`.",
    ),
];

fn propose(site: &Site<'_>, _: &Setup<'_>, rng: &mut ChaCha8Rng) -> Option<Proposal> {
    site.call.intent.activates.as_deref()?;
    let (wrong, description) = FORMS.choose(rng)?;
    site.change(
        site.call.arguments.first()?,
        "/bin/activate",
        wrong,
        *description,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "source env/bin/activate"),
            ["source env/bin/activate.fish"]
        );
        assert_eq!(proposed(&MUTATOR, "source ~/.profile"), [""; 0]);
    }
}
