//! Builds with clang, which no step installs.

use super::compiler::with_compiler;
use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "absent-compiler",
    error_type: ErrorType::E1,
    field_kinds: &["missing-system-package"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let description =
        "The build is told to use clang, which is not installed and which no step installs.";
    with_compiler(site, "clang", description)
        .filter(|_| !setup.sites.iter().any(|other| other.text.contains("clang")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "./configure\ncmake .."),
            [
                "CC=clang ./configure\ncmake ..",
                "./configure\ncmake -DCMAKE_C_COMPILER=clang .."
            ]
        );
        assert_eq!(proposed(&MUTATOR, "cmake --build ."), [""; 0]);
    }
}
