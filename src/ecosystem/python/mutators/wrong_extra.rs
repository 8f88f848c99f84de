//! Asks for an extra under a name that the project does not define.

use crate::ecosystem::interface::normalize_name;
use crate::ecosystem::interface::prelude::*;
use crate::ecosystem::python::packaging;
use crate::ecosystem::python::pip::{InstallArgument, install_arguments};

pub(super) const MUTATOR: Mutator = Mutator {
    name: "wrong-extra",
    error_type: ErrorType::E1,
    field_kinds: &["wrong-extra"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    install_arguments(&site.call).into_iter().find_map(|(word, argument)| {
        let InstallArgument::Local { extras: listed, .. } = argument else { return None };
        let extra = listed.split(',').next().filter(|extra| !extra.is_empty())?;
        let extras = packaging::extras(setup.facts);
        let wrong = neighbours(extra).into_iter().find(|other| {
            !extras.contains(&normalize_name(other)) && normalize_name(other) != normalize_name(extra)
        })?;
        let description = format!(
            "The project has no extra named `{wrong}`; it is called `{extra}`. The installer only warns, so that extra's packages are missing afterwards."
        );
        site.change(word, &format!("[{extra}"), &format!("[{wrong}"), description)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "pip install -e '.[test]'"),
            ["pip install -e '.[tests]'"]
        );
        assert_eq!(proposed(&MUTATOR, "pip install -e ."), [""; 0]);
    }
}
