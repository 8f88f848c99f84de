//! Asks for a Python version below the range that the project supports.

use super::interpreter::with_python;
use crate::ecosystem::interface::prelude::*;
use crate::ecosystem::python::packaging;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "python-too-old",
    error_type: ErrorType::E7,
    field_kinds: &["python-too-old"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let facts = setup.facts;
    let minor = (5..=10)
        .rev()
        .find(|minor| !packaging::accepts_python(facts, *minor))?;
    with_python(site, minor, &packaging::python_range(facts)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "python3 -m venv env"),
            ["python3.8 -m venv env"]
        );
        assert_eq!(proposed(&MUTATOR, "uv sync"), ["uv sync --python 3.8"]);
        assert_eq!(
            proposed(&MUTATOR, "conda create -n a python=3.11"),
            ["conda create -n a python=3.8"]
        );
        assert_eq!(proposed(&MUTATOR, "pip install ."), [""; 0]);
    }
}
