//! Looks for the activation script where Windows has it.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "windows-activation-path",
    error_type: ErrorType::E4,
    field_kinds: &["wrong-file-path", "wrong-activation-command"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    site.call.intent.activates.as_deref()?;
    site.change(
        site.call.arguments.first()?,
        "/bin/",
        "/Scripts/",
        "On Linux the environment has no `Scripts` folder; the activation script is in `bin`.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "source env/bin/activate"),
            ["source env/Scripts/activate"]
        );
        assert_eq!(proposed(&MUTATOR, "source ~/.profile"), [""; 0]);
    }
}
