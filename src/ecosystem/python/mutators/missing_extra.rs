//! Installs the project without the extras that its tests need.

use crate::ecosystem::interface::prelude::*;
use crate::ecosystem::python::pip::{InstallArgument, install_arguments};

pub(super) const MUTATOR: Mutator = Mutator {
    name: "missing-extra",
    error_type: ErrorType::E1,
    field_kinds: &["missing-dependency-install"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    install_arguments(&site.call).into_iter().find_map(|(word, argument)| match argument {
        InstallArgument::Local { path, extras } if !extras.is_empty() => {
            let description = format!("The project is installed without `[{extras}]`, so the packages that its tests need are missing.");
            Some(site.splice(word.range.clone(), path, description))
        }
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "pip install -e '.[test]'"),
            ["pip install -e ."]
        );
        assert_eq!(proposed(&MUTATOR, "pip install ."), [""; 0]);
    }
}
