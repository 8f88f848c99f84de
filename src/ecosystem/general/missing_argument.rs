//! Drops the last argument of a command that cannot do without it.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "missing-argument",
    error_type: ErrorType::E2,
    field_kinds: &["missing-argument"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let last = site.call.arguments.last()?;
    let what = site.call.intent.pitfalls.last_argument?;
    Some(site.remove(
        last,
        last,
        format!(
            "The command lacks its last argument, `{}`: {what}.",
            last.value
        ),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "pip install -e .\npython -m venv env"),
            [
                "pip install -e\npython -m venv env",
                "pip install -e .\npython -m venv"
            ]
        );
        assert_eq!(proposed(&MUTATOR, "pip install tox"), [""; 0]);
    }
}
