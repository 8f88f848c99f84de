//! Drops the dollar sign of a variable or a command substitution.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "missing-dollar",
    error_type: ErrorType::E2,
    field_kinds: &["other-shell-syntax"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    site.call.arguments.iter().find_map(|word| {
        let (_, expansion) = word.value.split_once('$')?;
        let name: String = expansion
            .chars()
            .take_while(|c| c.is_alphanumeric() || "_(){}".contains(*c))
            .collect();
        let description =
            format!("`${name}` lacks its dollar sign, so the shell does not put its value in.");
        site.change(word, "$", "", description)
            .filter(|_| !name.is_empty())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "make -j$(nproc)\nexport A=$PWD/a"),
            [
                "make -j(nproc)\nexport A=$PWD/a",
                "make -j$(nproc)\nexport A=PWD/a"
            ]
        );
        assert_eq!(proposed(&MUTATOR, "make"), [""; 0]);
    }
}
