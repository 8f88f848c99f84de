//! Runs the activation script instead of sourcing it.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "executed-activation",
    error_type: ErrorType::E2,
    field_kinds: &["wrong-activation-command"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    site.call.intent.activates.as_deref()?;
    let description = "The activation script is run as a program. It is not executable, and has to be read with `source` to change the shell.";
    Some(site.remove(&site.call.program, &site.call.program, description))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, ". venv/bin/activate"),
            ["venv/bin/activate"]
        );
        assert_eq!(proposed(&MUTATOR, "source ~/.profile"), [""; 0]);
    }
}
