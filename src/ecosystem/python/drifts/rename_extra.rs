//! Renames an extra. Another extra may have the other name.

use std::cmp::Reverse;
use std::ops::Range;

use rand::RngExt;
use regex::regex;

use super::generated::{is_generated, without_requirements};
use crate::ecosystem::interface::normalize_name;
use crate::ecosystem::interface::scene::is_packaging;
use crate::ecosystem::interface::scene::prelude::*;
use crate::ecosystem::python::packaging;
use crate::ecosystem::python::pip::{InstallArgument, install_arguments};
use crate::fault::{Early, FileChange};
use crate::text::document::Splice;

pub(super) const DRIFTER: Drifter = Drifter {
    name: "rename-extra",
    error_type: ErrorType::E1,
    field_kinds: &["wrong-extra"],
    propose,
};

/// What an extra with the old name may hold instead.
const OTHER_TOOLS: &[&str] = &["build", "coverage", "flake8", "isort"];

fn propose(scene: &Scene<'_>, step: usize, rng: &mut ChaCha8Rng) -> Option<DriftSite> {
    let arguments = scene
        .sites(step)
        .flat_map(|site| install_arguments(&site.call));
    let mut listed = Vec::from_iter(arguments.flat_map(|(_, argument)| match argument {
        InstallArgument::Local { extras, .. } => Vec::from_iter(extras.split(',').map(str::trim)),
        _ => Vec::new(),
    }));
    // The check is likeliest to need these.
    listed.sort_by_key(|extra| (!extra.starts_with("test"), !extra.starts_with("dev")));
    let in_both_worlds = without_requirements(scene)?;
    let declared = packaging::extras(scene.setup.facts);
    listed.into_iter().find_map(|old| {
        let (defined_in, definition) = definition(scene, old)?;
        let mut names = other_names(old);
        names.retain(|name| !declared.contains(&normalize_name(name)) && name != "check");
        let new = names.choose(rng)?;
        let find = |path: &str, text: &str| {
            // Every `.[old]` is renamed, and so is the extra of each package in the project.
            let (mut found, declared) = (uses_of(old, text), declared_in(path, text, old));
            found.retain(|range| {
                !is_generated(path)
                    && (declared.as_ref() == Some(range) || is_reference(scene, text, range))
            });
            found
        };
        let mut site = scene.renamed(
            &Renaming {
                what: "extra",
                old,
                new,
                defined_in,
            },
            &find,
        )?;
        site.in_both_worlds.clone_from(&in_both_worlds);
        let text = scene.files.text(defined_in)?;
        let tool = OTHER_TOOLS.choose(rng)?;
        if let Some(splice) =
            namesake(defined_in, text, &definition, tool).filter(|_| rng.random_ratio(3, 4))
        {
            site.stale.description += &format!(" `{old}` exists, but holds only {tool}.");
            let with_new_name = Splice {
                new: splice.new.replacen(old, new, 1),
                ..splice.clone()
            };
            site.in_other_world.push(FileChange::Edit {
                path: defined_in.to_owned(),
                splices: vec![with_new_name],
            });
            if let Early::Fault(early) = &mut site.early {
                early.description += &format!(" `{new}` exists, but holds only {tool}.");
            }
            site.files.push(FileChange::Edit {
                path: defined_in.to_owned(),
                splices: vec![splice],
            });
        }
        Some(site)
    })
}

/// The packaging file that declares the extra, and where it has the name. Of several, the one
/// nearest above the document counts.
fn definition<'a>(scene: &Scene<'a>, extra: &str) -> Option<(&'a str, Range<usize>)> {
    let declaring = scene
        .files
        .iter()
        .filter_map(|(path, text)| Some((path, declared_in(path, text, extra)?)));
    declaring.min_by_key(|(path, _)| {
        let folder = &path[..path.rfind('/').map_or(0, |slash| slash + 1)];
        let shared = scene.document.starts_with(folder).then_some(folder.len());
        (Reverse(shared), folder.len())
    })
}

fn declared_in(path: &str, text: &str, extra: &str) -> Option<Range<usize>> {
    let declares = |range: &Range<usize>| {
        let (before, after) = (&text[..range.start], &text[range.end..]);
        if path.ends_with(".py") {
            return before.to_lowercase().contains("extras")
                && regex!(r#"^(?:["']\s*:|=)"#).is_match(after);
        }
        let table = regex!(r"(?m)^\[([\w.-]+)\]").captures_iter(before).last();
        let line = &before[before.rfind('\n').map_or(0, |at| at + 1)..];
        let key = format!(
            "{}.{}",
            table.as_ref().map_or("", |table| &table[1]),
            line.trim_end_matches('"')
        );
        regex!(r#"^"?\s*="#).is_match(after)
            && regex!(r"(?:optional-dependencies|extras_require|poetry\.extras|requires-extra)\.$")
                .is_match(&key)
    };
    is_packaging(path).then(|| uses_of(extra, text).into_iter().find(declares))?
}

/// Whether these bytes ask for an extra of this project: in brackets, or in a tool's settings.
fn is_reference(scene: &Scene<'_>, text: &str, range: &Range<usize>) -> bool {
    let before = &text[text.floor_char_boundary(range.start.saturating_sub(200))..range.start];
    let owner = regex!(r"([\w.-]*[\w.}/])\\?\[[\w, -]*$").captures(before);
    let project = scene
        .setup
        .facts
        .metadata
        .name
        .as_deref()
        .map(normalize_name);
    owner.is_some_and(|owner| owner[1].ends_with(['.', '}', '/']) || Some(normalize_name(&owner[1])) == project)
        || regex!(r#"(?:--extras?[ =]|(?i:extras\w*)\[["']|(?:\bextras *=|extra_requirements:)(?:[ \t\w,:"'\[-]|\r?\n[ \t])*)$"#).is_match(before)
}

/// Declares the old name once more, on the line above its definition.
fn namesake(path: &str, text: &str, definition: &Range<usize>, tool: &str) -> Option<Splice> {
    let start = text[..definition.start].rfind('\n')? + 1;
    let key = regex!(r#"^\s*["']?[\w.-]+["']?\s*[:=] ?"#).find(&text[start..])?;
    let mark = if key.as_str().contains('\'') {
        '\''
    } else {
        '"'
    };
    let value = match path.rsplit('.').next()? {
        "toml" if !text[start + key.end()..].starts_with('{') => format!("[\"{tool}\"]"),
        "py" => format!("[{mark}{tool}{mark}],"),
        "cfg" => format!("\n    {tool}"),
        _ => return None,
    };
    let line = format!("{}{value}\n", key.as_str());
    (start + key.end() > definition.end).then(|| Splice::of(text, start..start, &line))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_every_use_and_nothing_else() {
        for (path, before, definition) in [
            (
                "pyproject.toml",
                "[project]\nname = 'kelp'\n[dependency-groups]\ntest = []\n[project.optional-dependencies]\n",
                "test = ['pytest']",
            ),
            (
                "setup.cfg",
                "[metadata]\nname = kelp\n[options.extras_require]\n",
                "test =\n    pytest",
            ),
            (
                "setup.py",
                "setup(name='kelp', extras_require={\n",
                "    'test': ['pytest'],\n})",
            ),
        ] {
            let text = format!("{before}{definition}");
            let files = [
                ("docs/hacking.md", "Run the test with the `test` extra."),
                (path, &*text),
                (
                    "tox.ini",
                    "extras =\n  test\ndeps = Kelp[docs,test] other[test]\n[test]",
                ),
            ];
            let (steps, changed) = drifted(&DRIFTER, "pip install '.[test]'", &files).unwrap();
            let new = steps.split(['[', ']']).nth(1).unwrap();
            assert_eq!(
                changed["docs/hacking.md"],
                format!("Run the test with the `{new}` extra.")
            );
            assert!(
                changed[path].starts_with(before)
                    && changed[path].ends_with(&definition.replacen("test", new, 1)),
                "{changed:?}"
            );
            assert_eq!(
                changed["tox.ini"],
                format!("extras =\n  {new}\ndeps = Kelp[docs,{new}] other[test]\n[test]")
            );
        }
    }
}
