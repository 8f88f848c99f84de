//! Installs the project without the extras that its tests need.

use crate::ecosystem::interface::prelude::*;
use crate::ecosystem::python::pip::{InstallArgument, install_arguments, installs_project};

pub(super) const MUTATOR: Mutator = Mutator {
    name: "missing-extra",
    error_type: ErrorType::E1,
    field_kinds: &["missing-dependency-install"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    // Nothing shows which of two installs has lost the extra.
    let mut others = setup.sites.iter().filter(|other| other.step != site.step);
    let other = others.find(|other| installs_project(&other.call));
    install_arguments(&site.call).into_iter().find_map(|(word, argument)| match argument {
        InstallArgument::Local { path, extras } if !extras.is_empty() => {
            let description = format!("The project is installed without `[{extras}]`, so the packages that its tests need are missing.");
            Some(site.splice(word.range.clone(), path, description).also_at(other))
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

    #[test]
    fn another_install_of_the_project_locates_it_too() {
        let facts = crate::ecosystem::interface::Facts::of(&[]);
        let steps = [
            "pip install -e .",
            "pip install idna",
            "pip install '.[test]'",
        ];
        let setup = crate::ecosystem::setup(steps.into_iter(), &facts);
        let proposal = propose(
            &setup.sites[2],
            &setup,
            &mut crate::fault::seeded(0, "", ""),
        );
        assert_eq!(
            proposal.unwrap().places,
            [2, 0].map(crate::fault::Place::Step)
        );
    }
}
