//! Installs into the user's folder from inside a virtual environment, which pip refuses.

use crate::ecosystem::interface::prelude::*;
use crate::ecosystem::python::pip::is_pip_install;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "user-install-in-environment",
    error_type: ErrorType::E8,
    field_kinds: &["wrong-or-missing-flag"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let verb = site
        .call
        .argument(&["install"])
        .filter(|_| is_pip_install(&site.call) && setup.is_in_environment(site))?;
    Some(site.add_after(verb, "--user", "`--user` conflicts with the active virtual environment, which cannot see the user's packages, so pip refuses."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, ". env/bin/activate\npip install ."),
            [". env/bin/activate\npip install --user ."]
        );
        assert_eq!(proposed(&MUTATOR, "pip install ."), [""; 0]);
    }
}
