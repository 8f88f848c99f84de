//! Turns build isolation off in a new environment, which lacks the build tools.

use crate::ecosystem::interface::prelude::*;
use crate::ecosystem::python::packaging;
use crate::ecosystem::python::pip::installs_project;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "missing-build-backend",
    error_type: ErrorType::E1,
    field_kinds: &["missing-dependency-install"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let verb = site
        .call
        .argument(&["install"])
        .filter(|_| installs_project(&site.call) && setup.is_in_environment(site))?;
    let tools = packaging::build_requirements(setup.facts);
    if tools.is_empty() || site.call.argument(&["--no-build-isolation"]).is_some() {
        return None;
    }
    let description = format!(
        "With `--no-build-isolation` nothing installs what the build requires ({}), and the environment lacks some of it.",
        tools.join(", ")
    );
    Some(site.add_after(verb, "--no-build-isolation", description))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, ". env/bin/activate\npip install ."),
            [". env/bin/activate\npip install --no-build-isolation ."]
        );
        assert_eq!(proposed(&MUTATOR, "pip install ."), [""; 0]);
    }
}
