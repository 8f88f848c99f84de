//! Leaves out a subcommand, as in `pip -r FILE` or `conda create -f FILE`.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "missing-subcommand",
    error_type: ErrorType::E2,
    field_kinds: &["missing-subcommand"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let word = site.call.intent.pitfalls.needed_subcommand.as_ref()?;
    Some(site.remove(
        word,
        word,
        format!(
            "The subcommand `{}` is missing, so the rest of the command is not understood.",
            word.value
        ),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "pip install -r a.txt\nuv pip install ."),
            [
                "pip -r a.txt\nuv pip install .",
                "pip install -r a.txt\nuv install ."
            ]
        );
        assert_eq!(proposed(&MUTATOR, "make install"), [""; 0]);
    }
}
