//! Installs with `setup.py`, which the project has given up for `pyproject.toml`.

use crate::ecosystem::interface::prelude::*;
use crate::ecosystem::python::pip::{install_arguments, installs_project, is_pip_install};

pub(super) const MUTATOR: Mutator = Mutator {
    name: "absent-setup-script",
    error_type: ErrorType::E4,
    field_kinds: &["referenced-file-absent"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    if !is_pip_install(&site.call)
        || !installs_project(&site.call)
        || install_arguments(&site.call).len() > 1
        || setup.facts.has_file("setup.py")
    {
        return None;
    }
    let verb = if site.call.argument(&["-e", "--editable"]).is_some() {
        "develop"
    } else {
        "install"
    };
    let description = "The project has no `setup.py`; it is described by `pyproject.toml` and has to be installed with pip.";
    Some(site.splice(
        site.call.range(),
        &format!("python setup.py {verb}"),
        description,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "pip install -e ."),
            ["python setup.py develop"]
        );
        assert_eq!(proposed(&MUTATOR, "pip install tox"), [""; 0]);
    }
}
