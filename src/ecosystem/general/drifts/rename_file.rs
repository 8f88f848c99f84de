//! Renames a script, a list of requirements or a data file. Another file may have the other name.

use std::ops::Range;

use rand::RngExt;
use regex::regex;

use crate::ecosystem::interface::renaming::is_distinctive;
use crate::ecosystem::interface::scene::prelude::*;
use crate::fault::{Early, FileChange, Lead};

pub(super) const DRIFTER: Drifter = Drifter {
    name: "rename-file",
    error_type: ErrorType::E4,
    field_kinds: &["wrong-file-path", "wrong-requirements-path"],
    propose,
};

/// Lists of packages that a file with the old name may hold instead.
const OTHER_TOOLS: &[&str] = &["build\n", "coverage\n", "flake8\n", "isort\npycodestyle\n"];
const SUBMODULE_SCRIPT: &str =
    "#!/bin/sh\n# Run this once after cloning.\nset -e\ngit submodule update --init --recursive\n";

fn propose(scene: &Scene<'_>, step: usize, rng: &mut ChaCha8Rng) -> Option<DriftSite> {
    let calls = scene.sites(step).map(|site| &site.call);
    let mut words = calls.flat_map(|call| [&call.program].into_iter().chain(&call.arguments));
    words.find_map(|word| {
        let path = file_named(scene, &word.value)?;
        let (folder, old) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        let mut names = other_names(old);
        if old == "bootstrap" {
            names = vec!["autogen.sh".to_owned()];
        }
        names.retain(|name| !scene.setup.facts.has_file(&format!("{folder}{name}")));
        let new = names.choose(rng).filter(|_| !scene.is_fixed(old))?;
        let to = format!("{folder}{new}");
        let find = |file: &str, text: &str| references(scene, path, file, text);
        let mut site = scene.renamed(
            &Renaming {
                what: "file",
                old,
                new,
                defined_in: path,
            },
            &find,
        )?;
        site.stale.lead = Some(Lead::new(&to, ""));
        let Early::Fault(early) = &mut site.early else {
            return None;
        };
        early.lead = Some(Lead::new(path, ""));
        site.files.push(FileChange::Move {
            path: path.to_owned(),
            to: to.clone(),
        });
        if let Some(text) = other_meaning(old, rng).filter(|_| rng.random_ratio(3, 4)) {
            site.stale.description += &format!(" `{old}` exists, but is there for something else.");
            early.description += &format!(" `{new}` exists, but is there for something else.");
            site.in_other_world.push(FileChange::Add {
                path: to,
                text: text.to_owned(),
            });
            site.files.push(FileChange::Add {
                path: path.to_owned(),
                text: text.to_owned(),
            });
        }
        Some(site)
    })
}

/// The file that `word` means, whatever folder its step runs in, unless a tool goes by that file's name.
fn file_named<'a>(scene: &Scene<'a>, word: &str) -> Option<&'a str> {
    let word = word.trim_start_matches("../").trim_start_matches("./");
    let is_path = word.contains(['.', '/']) || scene.setup.facts.is_executable(word);
    let paths = || scene.files.iter().map(|(path, _)| path);
    let below = Vec::from_iter(paths().filter(|path| path.ends_with(&format!("/{word}"))));
    let only = below.first().copied().filter(|_| below.len() == 1);
    let is_conventional =
        regex!(r"(?:^|/)(?:configure|setup\.py|manage\.py|pyproject\.toml|Makefile)$")
            .is_match(word);
    paths()
        .find(|path| *path == word)
        .or(only)
        .filter(|_| is_path && !is_conventional)
}

/// Where `text`, that of `file`, has the name of the file at `path` and means it.
fn references(scene: &Scene<'_>, path: &str, file: &str, text: &str) -> Vec<Range<usize>> {
    let name = path.rsplit('/').next().unwrap_or(path);
    let mut found = uses_of(name, text);
    if found.is_empty() {
        return found;
    }
    let namesakes = scene
        .setup
        .facts
        .paths()
        .filter(|other| other.rsplit('/').next() == Some(name));
    let is_only_one = namesakes.count() == 1;
    let beside = file.rfind('/').map_or("", |slash| &file[..=slash]);
    found.retain(|range| {
        let before = text[..range.start]
            .trim_end_matches(|c: char| c.is_alphanumeric() || "_-./".contains(c));
        let written = &text[before.len()..range.end];
        let relative = written.trim_start_matches(['.', '/']);
        let is_meant = match is_distinctive(name) {
            true => {
                is_only_one
                    || relative == path
                        && !scene.setup.facts.has_file(&format!("{beside}{written}"))
                    || format!("{beside}{relative}") == path
            }
            // As a bare word it is plain English, unless it is set as code or listed for a build.
            false => {
                relative == path
                    && (written != name || before.ends_with('`') || file.contains("Makefile"))
            }
        };
        is_meant && !regex!(r"^\.\w").is_match(&text[range.end..])
    });
    found
}

fn other_meaning(name: &str, rng: &mut ChaCha8Rng) -> Option<&'static str> {
    match name {
        _ if name.contains("requirements") => OTHER_TOOLS.choose(rng).copied(),
        "bootstrap" | "bootstrap.sh" | "autogen.sh" => Some(SUBMODULE_SCRIPT),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_every_use_and_nothing_else() {
        let files = [
            ("requirements.txt", "idna\n"),
            ("docs/requirements.txt", "sphinx\n"),
            ("docs/Makefile", "pip install -r requirements.txt"),
            (
                "tox.ini",
                "-r {toxinidir}/requirements.txt -r docs/requirements.txt",
            ),
        ];
        let (steps, changed) =
            drifted(&DRIFTER, "pip install -r requirements.txt", &files).unwrap();
        let new = steps.strip_prefix("pip install -r ").unwrap();
        assert_eq!(changed[new], "idna\n");
        assert_eq!(
            changed["tox.ini"],
            format!("-r {{toxinidir}}/{new} -r docs/requirements.txt")
        );
        assert!(!changed.contains_key("docs/Makefile"));

        let files = [
            ("bootstrap", "#!/bin/sh"),
            ("NEWS", "We bootstrap with ./bootstrap."),
        ];
        let (_, changed) = drifted(&DRIFTER, "./bootstrap", &files).unwrap();
        assert_eq!(changed["NEWS"], "We bootstrap with ./autogen.sh.");
    }
}
