//! Drops a flag that the command needs, such as `-m` for Python or `-i` for autoreconf.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "missing-flag",
    error_type: ErrorType::E2,
    field_kinds: &["wrong-or-missing-flag"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let (flag, effect) = site.call.intent.pitfalls.needed_flag.as_ref()?;
    Some(site.remove(
        flag,
        flag,
        format!("`{}` is missing, so {effect}.", flag.value),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "python -m venv env\nautoreconf -i"),
            [
                "python venv env\nautoreconf -i",
                "python -m venv env\nautoreconf"
            ]
        );
        assert_eq!(proposed(&MUTATOR, "pip install -e ."), [""; 0]);
    }
}
