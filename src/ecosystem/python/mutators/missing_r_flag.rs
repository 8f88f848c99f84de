//! Gives pip a requirements file as if it were a package.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "missing-r-flag",
    error_type: ErrorType::E2,
    field_kinds: &["missing-r-flag"],
    propose,
};

fn propose(site: &Site<'_>, _: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let flag = site
        .call
        .argument(&["-r", "--requirement"])
        .filter(|_| site.call.is("pip", "install"))?;
    let file = site.call.value_of(&[&flag.value])?;
    Some(site.remove(
        flag,
        flag,
        format!(
            "`-r` is missing before `{}`, so pip takes the file's name for a package.",
            file.value
        ),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "pip install -r requirements.txt"),
            ["pip install requirements.txt"]
        );
        assert_eq!(proposed(&MUTATOR, "cp -r a b"), [""; 0]);
    }
}
