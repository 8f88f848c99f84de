//! Asks for a Python version above the range that the project supports.

use super::interpreter::with_python;
use crate::ecosystem::interface::prelude::*;
use crate::ecosystem::python::packaging;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "python-too-new",
    error_type: ErrorType::E7,
    field_kinds: &["python-too-new"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let facts = setup.facts;
    let minor = (12..=14).find(|minor| {
        !packaging::accepts_python(facts, *minor) && packaging::accepts_python(facts, minor - 1)
    })?;
    with_python(site, minor, &packaging::python_range(facts)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "python3 -m venv env"),
            ["python3.13 -m venv env"]
        );
        assert_eq!(proposed(&MUTATOR, "pip install ."), [""; 0]);
    }
}
