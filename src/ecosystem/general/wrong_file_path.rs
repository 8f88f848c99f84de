//! Looks for one of the project's files where it used to be, or might have been.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "wrong-file-path",
    error_type: ErrorType::E4,
    field_kinds: &["wrong-file-path"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let word = [&site.call.program]
        .into_iter()
        .chain(site.call.operands())
        .find(|word| setup.facts.has_file(&word.value))?;
    let right = word.value.trim_start_matches("./");
    let others = match right.split_once('/') {
        Some((folder, rest)) => neighbours(folder)
            .iter()
            .map(|other| format!("{other}/{rest}"))
            .chain([rest.to_owned()])
            .collect(),
        None if site.call.intent.pitfalls.reads_top_files => return None,
        None => vec![format!("scripts/{right}")],
    };
    let wrong = others
        .into_iter()
        .find(|other: &String| !setup.facts.has_file(other))?;
    site.change(
        word,
        right,
        &wrong,
        format!("There is no file `{wrong}`; it is at `{right}`."),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "bash scripts/seed.sh"),
            ["bash tools/seed.sh"]
        );
        assert_eq!(proposed(&MUTATOR, "bash elsewhere.sh"), [""; 0]);
    }
}
