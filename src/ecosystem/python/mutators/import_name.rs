//! Installs a package by the name under which it is imported.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "import-name",
    error_type: ErrorType::E1,
    field_kinds: &["import-name-as-package"],
    propose,
};

const MODULES: &[(&str, &str)] = &[
    ("attrs", "attr"),
    ("beautifulsoup4", "bs4"),
    ("gitpython", "git"),
    ("opencv-python", "cv2"),
    ("pillow", "PIL"),
    ("pyjwt", "jwt"),
    ("pyserial", "serial"),
    ("python-dateutil", "dateutil"),
    ("python-dotenv", "dotenv"),
    ("pyyaml", "yaml"),
    ("pyzmq", "zmq"),
    ("scikit-image", "skimage"),
    ("scikit-learn", "sklearn"),
];

fn propose(site: &Site<'_>, _: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    site.call.intent.package_words().find_map(|(word, name)| {
        let (_, module) = MODULES
            .iter()
            .find(|(package, _)| package.eq_ignore_ascii_case(name))?;
        site.change(
            word,
            name,
            module,
            format!("`{module}` is the name to import; the package that provides it is `{name}`."),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "pip install tox PyYAML"),
            ["pip install tox yaml"]
        );
        assert_eq!(proposed(&MUTATOR, "pip install tox"), [""; 0]);
    }
}
