//! Enters a subfolder before a step that has to run at the top of the project.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "stray-cd",
    error_type: ErrorType::E4,
    field_kinds: &["wrong-directory"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let needed = Some(site.call.intent.pitfalls.runs_beside).filter(|files| !files.is_empty())?;
    let folder = setup.code_folder(needed)?;
    let description = format!(
        "`cd {folder}` leaves the project's top folder, where `{}` has to run.",
        site.text
    );
    Some(site.insert(format!("cd {folder}"), description))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "pip install ."),
            ["cd src\npip install ."]
        );
        assert_eq!(proposed(&MUTATOR, "pip install tox"), [""; 0]);
    }
}
