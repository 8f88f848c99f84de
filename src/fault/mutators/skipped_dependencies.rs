//! Tells the installer to leave dependencies out.

use super::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "skipped-dependencies",
    error_type: ErrorType::E1,
    field_kinds: &["missing-dependency-install", "wrong-or-missing-flag"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let verb = site
        .call
        .argument(&["install"])
        .filter(|_| site.installs_project())?;
    let description = "`--no-deps` installs the project without the packages that it depends on, so they are missing when it is used.";
    site.call
        .argument(&["--no-deps"])
        .is_none()
        .then(|| site.add_after(verb, "--no-deps", description))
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
        assert_eq!(proposed(&MUTATOR, "pip install tox"), [""; 0]);
    }
}
