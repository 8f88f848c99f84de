//! Installs before the environment is activated.

use crate::ecosystem::interface::prelude::*;
use crate::ecosystem::python::pip::is_pip_install;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "install-before-activation",
    error_type: ErrorType::E6,
    field_kinds: &["install-before-activate"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    site.call.intent.activates.as_deref()?;
    let next = setup
        .after(site)
        .next()
        .filter(|next| is_pip_install(&next.call))?;
    site.swap(next, format!("`{}` runs before the environment is activated, so its packages go to the system's Python and the environment lacks them.", next.text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, ". env/bin/activate\npip install ."),
            ["pip install .\n. env/bin/activate"]
        );
        assert_eq!(proposed(&MUTATOR, ". env/bin/activate\nmake"), [""; 0]);
    }
}
