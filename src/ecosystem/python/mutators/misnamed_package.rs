//! Calls a Python package by its repository's or distribution's name, or with its words reversed.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "misnamed-package",
    error_type: ErrorType::E1,
    field_kinds: &["wrong-package-name"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let (word, name) = site
        .call
        .intent
        .package_words()
        .rfind(|(_, name)| *name != "pip" && site.call.tool == "pip")?;
    let wrong = match name.split_once('-') {
        Some(("python", rest)) => format!("{rest}-python"),
        Some((first, second)) if !second.contains('-') => format!("{second}-{first}"),
        Some(_) => return None,
        None => format!("python-{name}"),
    };
    site.change(
        word,
        name,
        &wrong,
        format!("The package is published as `{name}`, not as `{wrong}`."),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "pip install flask\npip install pytest-cov"),
            [
                "pip install python-flask\npip install pytest-cov",
                "pip install flask\npip install cov-pytest"
            ]
        );
        assert_eq!(proposed(&MUTATOR, "pip install -U pip"), [""; 0]);
    }
}
