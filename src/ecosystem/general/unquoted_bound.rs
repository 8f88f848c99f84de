//! Drops the quotes around an upper version bound, which makes it a redirection.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "unquoted-bound",
    error_type: ErrorType::E2,
    field_kinds: &["unquoted-version-operator"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let (word, _) = site
        .call
        .intent
        .package_words()
        .find(|(word, _)| word.value.contains('<') && !word.value.contains([' ', ';']))?;
    let description = format!(
        "`{}` is not quoted, so the shell takes `<` for a redirection from a file that does not exist.",
        word.value
    );
    Some(site.splice(word.range.clone(), &word.value, description))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "pip install 'tox<5'"),
            ["pip install tox<5"]
        );
        assert_eq!(proposed(&MUTATOR, "pip install 'tox>=4'"), [""; 0]);
    }
}
