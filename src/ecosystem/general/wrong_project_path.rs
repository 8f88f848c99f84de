//! Points pip, cargo or cmake at one of the project's folders that has no build file.

use crate::ecosystem::interface::prelude::*;

pub(super) const MUTATOR: Mutator = Mutator {
    name: "wrong-project-path",
    error_type: ErrorType::E4,
    field_kinds: &["wrong-directory"],
    propose,
};

fn propose(site: &Site<'_>, setup: &Setup<'_>, _: &mut ChaCha8Rng) -> Option<Proposal> {
    let call = &site.call;
    let manifests = call.intent.pitfalls.names_folder_of;
    let (word, right) = call.arguments.iter().find_map(|word| {
        let path = word.value.split('[').next()?;
        matches!(path, "." | "..").then_some((word, path))
    })?;
    let (wrong, place) = match setup.code_folder(manifests) {
        Some(folder) => (format!("{right}/{folder}"), format!("`{folder}`")),
        None if right == ".." => (".".to_owned(), "the build folder".to_owned()),
        None => return None,
    };
    let manifest = manifests.iter().find(|file| setup.facts.has_file(file))?;
    site.change(word, right, &wrong, format!("The path names {place}, which has no `{manifest}`; that is in the project's top folder, `{right}`."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        assert_eq!(
            proposed(&MUTATOR, "pip install -e '.[test]'"),
            ["pip install -e './src[test]'"]
        );
        assert_eq!(proposed(&MUTATOR, "pip install tox"), [""; 0]);
    }
}
