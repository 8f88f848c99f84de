//! Relies on a file that such projects often have, and this one does not.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "absent-file",
    error_type: ErrorType::E4,
    field_kinds: &["referenced-file-absent"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, rng: &mut ChaCha8Rng) -> Option<Proposal> {
    let usual = site.call.intent.pitfalls.usual_files?(site, setup);
    // Such a step would then be there twice.
    let is_named = |file: &str| setup.sites.iter().any(|other| other.text.contains(file));
    let absent: Vec<_> = usual
        .iter()
        .filter(|(file, _)| !setup.facts.has_file(file) && !is_named(file))
        .collect();
    let (file, command) = absent.choose(rng)?;
    Some(site.insert(
        command.clone(),
        format!("The project has no `{file}`, and the set-up needs none."),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "./configure"),
            ["./bootstrap\n./configure"]
        );
        assert_eq!(proposed(&MUTATOR, "pip install ."), [""; 0]);
    }
}
