//! Turns the hyphens of an option into an en dash, as word processors do.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "typographic-dash",
    error_type: ErrorType::E2,
    field_kinds: &["unicode-punctuation"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let option = site
        .call
        .arguments
        .iter()
        .find(|word| word.value.len() > 1 && word.value.starts_with('-'))?;
    let name = option.value.trim_start_matches('-');
    let hyphens = &option.value[..option.value.len() - name.len()];
    let description = format!(
        "The option `{}` is written with an en dash, so {} does not take it for an option.",
        option.value, site.call.tool
    );
    site.change(option, hyphens, "\u{2013}", description)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "cargo build --release"),
            ["cargo build \u{2013}release"]
        );
        assert_eq!(proposed(&MUTATOR, "make"), [""; 0]);
    }
}
