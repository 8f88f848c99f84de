//! Renames a subcommand, an example or a fixture of the project's own.

use std::path::Path;

use regex::regex;

use super::names::{renamed_everywhere, strings_of, unused};
use crate::ecosystem::interface::normalize_name;
use crate::ecosystem::interface::renaming::{is_distinctive, is_quoted};
use crate::ecosystem::interface::scene::is_packaging;
use crate::ecosystem::interface::scene::prelude::*;

pub(super) const DRIFTER: Drifter = Drifter {
    name: "rename-command",
    error_type: ErrorType::E2,
    field_kinds: &["removed-command"],
    propose,
};

fn propose(scene: &Scene<'_>, step: usize, rng: &mut ChaCha8Rng) -> Option<DriftSite> {
    let mut sites = scene.sites(step);
    sites.find_map(|site| {
        let call = &site.call;
        let name = scene
            .setup
            .facts
            .metadata
            .name
            .as_deref()
            .map(normalize_name);
        let is_own_program = name == Some(normalize_name(&call.tool));
        let words = call.operands().map(|word| word.value.as_str());
        let mut words = words.filter(|word| {
            regex!(r"^[a-z][a-z0-9_-]+$").is_match(word)
                && call.intent.packages.is_empty()
                && call.intent.targets.is_empty()
                && Some(normalize_name(word)) != name
                && !scene.is_fixed(word)
        });
        words.find_map(|old| {
            let new = &unused(scene, other_names(old), rng)?;
            let renaming = |defined_in| Renaming {
                what: "name",
                old,
                new,
                defined_in,
            };
            if is_distinctive(old) {
                return Some(renamed_everywhere(
                    scene,
                    &renaming(definition(scene, old)?),
                ));
            }
            // An ordinary word means the command only as a string, or after the program's name.
            let strings = |_: &str, text: &str| strings_of(old, text);
            let defined_in = scene.source_with(&strings).filter(|_| is_own_program)?;
            let find = |path: &str, text: &str| {
                let is_about_it =
                    path == defined_in || !is_packaging(path) && path.contains("test");
                let mut found = uses_of(old, text);
                found.retain(|range| {
                    is_about_it && is_quoted(text, range)
                        || text[..range.start].ends_with(&format!("{} ", call.tool))
                });
                found
            };
            scene.renamed(&renaming(defined_in), &find)
        })
    })
}

/// The file that has this name, or that has it as a string or a function.
fn definition<'a>(scene: &Scene<'a>, name: &str) -> Option<&'a str> {
    let is_named = |path: &&str| Path::new(path).file_stem().is_some_and(|stem| stem == name);
    let named = scene.files.iter().map(|(path, _)| path).find(is_named);
    named.or_else(|| {
        scene.source_with(&|_, text| {
            let mut found = uses_of(name, text);
            found.retain(|range| is_quoted(text, range) || text[..range.start].ends_with("def "));
            found
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_every_use_and_nothing_else() {
        let files = [
            ("pyproject.toml", "project.name = 'kelp'"),
            ("cli.py", "{'migrate': store.migrate}"),
            ("deploy/run.py", "call(['alembic', 'migrate'])"),
            ("notes.md", "To migrate, run `kelp migrate`."),
        ];
        let (steps, changed) = drifted(&DRIFTER, "kelp migrate", &files).unwrap();
        assert_eq!(steps, "kelp upgrade");
        assert_eq!(changed["cli.py"], "{'upgrade': store.migrate}");
        assert_eq!(changed["notes.md"], "To migrate, run `kelp upgrade`.");
        assert!(!changed.contains_key("deploy/run.py"));
        assert_eq!(drifted(&DRIFTER, "django-admin migrate", &files), None);
    }
}
