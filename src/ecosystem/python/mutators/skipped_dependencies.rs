//! Tells the installer to leave out the dependencies, or the project itself.

use crate::ecosystem::interface::prelude::*;
use crate::ecosystem::python::pip::installs_project;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "skipped-dependencies",
    error_type: ErrorType::E1,
    field_kinds: &["missing-dependency-install", "wrong-or-missing-flag"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let (option, effect) = match (site.call.tool.as_str(), site.call.verb()) {
        ("pip", "install") if installs_project(&site.call) => (
            "--no-deps",
            "the project without the packages that it depends on",
        ),
        ("poetry", "install") => ("--no-root", "the dependencies without the project itself"),
        ("uv", "sync") => (
            "--no-install-project",
            "the dependencies without the project itself",
        ),
        _ => return None,
    };
    let verb = site
        .call
        .operands()
        .next()
        .filter(|_| site.call.argument(&[option]).is_none())?;
    Some(site.add_after(
        verb,
        option,
        format!("`{option}` installs {effect}, so imports fail afterwards."),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "pip install -e ."),
            ["pip install --no-deps -e ."]
        );
        assert_eq!(
            proposed(&MUTATOR, "poetry install"),
            ["poetry install --no-root"]
        );
        assert_eq!(proposed(&MUTATOR, "pip install tox"), [""; 0]);
    }
}
