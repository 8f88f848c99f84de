//! Asks for a Python version above the range that the project supports.

use super::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "python-too-new",
    error_type: ErrorType::E7,
    field_kinds: &["python-too-new"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let facts = setup.facts;
    let minor =
        (12..=14).find(|minor| !facts.accepts_python(*minor) && facts.accepts_python(minor - 1))?;
    site.with_python(minor, &facts.python_range()?)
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
