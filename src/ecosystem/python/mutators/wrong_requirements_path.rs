//! Names the requirements file as another project might.

use crate::ecosystem::interface::prelude::*;
use crate::ecosystem::python::pip::{InstallArgument, install_arguments};

pub(super) const MUTATOR: Mutator = Mutator {
    name: "wrong-requirements-path",
    error_type: ErrorType::E4,
    field_kinds: &["wrong-requirements-path"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, rng: &mut ChaCha8Rng) -> Option<Proposal> {
    let (word, _) = install_arguments(&site.call)
        .into_iter()
        .find(|(_, argument)| *argument == InstallArgument::RequirementsFile)?;
    let right = &word.value;
    let stem = right.strip_suffix(".txt")?;
    let others = match stem.split_once(['-', '_', '/']) {
        Some((first, second)) => vec![
            format!("{second}-{first}.txt"),
            format!("{first}_{second}.txt"),
            format!("{first}/{second}.txt"),
        ],
        None => vec![
            format!("{}.txt", stem.trim_end_matches('s')),
            format!("{stem}-dev.txt"),
            format!("{stem}/base.txt"),
        ],
    };
    let absent: Vec<String> = others
        .into_iter()
        .filter(|other| other != right && !setup.facts.has_file(other))
        .collect();
    let wrong = absent.choose(rng)?;
    site.change(
        word,
        right,
        wrong,
        format!("There is no file `{wrong}`; the requirements are in `{right}`."),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "pip install -r requirements.txt"),
            ["pip install -r requirement.txt"]
        );
        assert_eq!(proposed(&MUTATOR, "pip install ."), [""; 0]);
    }
}
