//! Installs a copy of the project, which lacks the files that are not packaged.

use crate::ecosystem::interface::prelude::*;
use crate::ecosystem::python::pip::installs_project;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "not-editable",
    error_type: ErrorType::E4,
    field_kinds: &["wrong-or-missing-flag"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let flag = site
        .call
        .argument(&["-e", "--editable"])
        .filter(|_| installs_project(&site.call))?;
    let description = "The project is not installed as editable, and the installed copy lacks files that only the checkout has.";
    Some(site.remove(flag, flag, description))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(proposed(&MUTATOR, "pip install -e ."), ["pip install ."]);
        assert_eq!(proposed(&MUTATOR, "pip install ."), [""; 0]);
    }
}
