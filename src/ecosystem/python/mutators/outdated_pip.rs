//! Pins pip to a release from before editable installs of `pyproject.toml` projects.

use crate::ecosystem::interface::prelude::*;
use crate::ecosystem::python::pip::{installs_project, is_pip_install};

pub(super) const MUTATOR: Mutator = Mutator {
    name: "outdated-pip",
    error_type: ErrorType::E7,
    field_kinds: &["toolchain-too-old"],
    propose,
};

const RELEASE: &str = "21.0.1";

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let is_editable = is_pip_install(&site.call)
        && installs_project(&site.call)
        && site.call.argument(&["-e", "--editable"]).is_some();
    if !is_editable || setup.facts.has_file("setup.py") || !setup.facts.has_file("pyproject.toml") {
        return None;
    }
    let pip = site.invocation();
    let description = format!(
        "pip is pinned to {RELEASE}. An editable install of a project without `setup.py` needs 21.3 or later."
    );
    Some(site.precede(
        format!("{pip} install pip=={RELEASE}"),
        format!("{pip} install --upgrade pip"),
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
            ["pip install pip==21.0.1\npip install -e ."]
        );
        assert_eq!(proposed(&MUTATOR, "pip install ."), [""; 0]);
    }
}
