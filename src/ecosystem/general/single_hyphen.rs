//! Writes a long option of cargo, uv, Poetry or conda with one hyphen.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "single-hyphen",
    error_type: ErrorType::E2,
    field_kinds: &["wrong-or-missing-flag"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let is_strict = site.call.intent.pitfalls.needs_two_hyphens;
    let option = site
        .call
        .arguments
        .iter()
        .find(|word| is_strict && word.value.len() > 3 && word.value.starts_with("--"))?;
    site.change(
        option,
        "--",
        "-",
        format!(
            "`{}` is written with one hyphen, so {} reads it as a row of short options.",
            option.value, site.call.tool
        ),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "cargo build --release"),
            ["cargo build -release"]
        );
        assert_eq!(proposed(&MUTATOR, "cargo build"), [""; 0]);
    }
}
