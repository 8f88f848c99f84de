//! Calls a Debian package by another distribution's name for it.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "misnamed-system-package",
    error_type: ErrorType::E1,
    field_kinds: &["wrong-system-package-name"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let mut names = site
        .call
        .intent
        .package_words()
        .filter(|_| site.call.tool == "apt");
    names.find_map(|(word, name)| {
        let wrong = match name {
            "pkg-config" => "pkgconfig".to_owned(),
            "build-essential" => "build-essentials".to_owned(),
            "ninja-build" => "ninja".to_owned(),
            _ => format!("{}-devel", name.strip_suffix("-dev")?),
        };
        site.change(
            word,
            name,
            &wrong,
            format!("Debian has no package `{wrong}`; it is called `{name}`."),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "sudo apt-get install -y make libffi-dev"),
            ["sudo apt-get install -y make libffi-devel"]
        );
        assert_eq!(proposed(&MUTATOR, "pip install kelp-dev"), [""; 0]);
    }
}
