//! Has cmake write files for ninja, and then runs make.

use crate::ecosystem::c::commands::configures_cmake;
use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "other-generator",
    error_type: ErrorType::E2,
    field_kinds: &["wrong-or-missing-flag"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    if !configures_cmake(&site.call) || site.text.contains("-G") {
        return None;
    }
    let make = setup.after(site).find(|later| later.call.tool == "make")?;
    let description =
        "`-G Ninja` makes cmake write build files for ninja, so `make` finds no Makefile for them.";
    Some(
        site.add_after(&site.call.program, "-G Ninja", description)
            .also_at(Some(make)),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "cmake ..\nmake"),
            ["cmake -G Ninja ..\nmake"]
        );
        assert_eq!(proposed(&MUTATOR, "cmake -B b\ncmake --build b"), [""; 0]);
    }
}
