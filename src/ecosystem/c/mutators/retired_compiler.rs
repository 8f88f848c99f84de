//! Names a release of GCC that the system no longer has.

use super::compiler::with_compiler;
use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "retired-compiler",
    error_type: ErrorType::E7,
    field_kinds: &["toolchain-too-old"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, rng: &mut ChaCha8Rng) -> Option<Proposal> {
    let compiler = ["gcc-7", "gcc-8", "gcc-9"].choose(rng)?;
    with_compiler(
        site,
        compiler,
        format!(
            "The build is pinned to `{compiler}`, an old release that this system does not have; its `gcc` is newer."
        ),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(proposed(&MUTATOR, "./configure"), ["CC=gcc-8 ./configure"]);
        assert_eq!(proposed(&MUTATOR, "make"), [""; 0]);
    }
}
