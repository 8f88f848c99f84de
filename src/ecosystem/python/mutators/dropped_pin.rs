//! Drops the version that a package is held to.

use regex::regex;

use crate::ecosystem::interface::prelude::*;
use crate::ecosystem::python::pip::{InstallArgument, install_arguments};

pub(super) const MUTATOR: Mutator = Mutator {
    name: "dropped-pin",
    error_type: ErrorType::E7,
    field_kinds: &["incompatible-dependency-versions"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    install_arguments(&site.call)
        .into_iter()
        .find_map(|(word, argument)| {
            let InstallArgument::Package { name } = argument else {
                return None;
            };
            let bound = word
                .value
                .strip_prefix(name)
                .filter(|bound| regex!(r"^[^\[;]*(?:<|==|~=)").is_match(bound))?;
            let description =
                format!("The newest `{name}` does not work here; it has to be held to `{bound}`.");
            Some(site.splice(word.range.clone(), name, description))
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "pip install tox 'cython<3'"),
            ["pip install tox cython"]
        );
        assert_eq!(proposed(&MUTATOR, "pip install 'tox>=4'"), [""; 0]);
    }
}
