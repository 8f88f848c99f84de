//! Moves a dependency that the project imports to an extra.

use regex::{Regex, regex};
use toml_edit::{Array, DocumentMut, Value};

use super::generated::{is_generated, without_requirements};
use crate::ecosystem::interface::scene::prelude::*;
use crate::ecosystem::interface::scene::{is_packaging, is_source};
use crate::ecosystem::interface::{Package, normalize_name};
use crate::ecosystem::python::packaging;
use crate::ecosystem::python::pip::{InstallArgument, install_arguments, installs_project};
use crate::fault::{FileChange, Mismatch};
use crate::text::document::Splice;

pub(super) const DRIFTER: Drifter = Drifter {
    name: "move-dependency",
    error_type: ErrorType::E1,
    field_kinds: &["missing-dependency-install"],
    propose,
};

/// Each with the name by which it is imported, and the extra that projects usually have it in.
const USUAL: &[(&str, &str, &str)] = &[
    ("beautifulsoup4", "bs4", "html"),
    ("click", "click", "cli"),
    ("httpx", "httpx", "http"),
    ("jinja2", "jinja2", "templates"),
    ("matplotlib", "matplotlib", "plot"),
    ("pillow", "PIL", "images"),
    ("psycopg", "psycopg", "postgres"),
    ("python-dateutil", "dateutil", "dates"),
    ("pyyaml", "yaml", "yaml"),
    ("requests", "requests", "http"),
    ("sqlalchemy", "sqlalchemy", "sql"),
];

struct Dependency {
    /// As the packaging file has it.
    requirement: String,
    name: String,
    extra: String,
    /// How many of the project's files import it as they are loaded.
    importers: usize,
}

impl Dependency {
    fn new(requirement: &str, scene: &Scene<'_>) -> Option<Self> {
        let name = normalize_name(Package::name_in(requirement)?);
        let usual = USUAL.iter().find(|(package, ..)| *package == name);
        let module = usual.map_or(name.replace('-', "_"), |(_, module, _)| {
            (*module).to_owned()
        });
        let import = Regex::new(&format!(
            r"(?m)^(?:import|from) {}\b",
            regex::escape(&module)
        ))
        .ok()?;
        let sources = scene
            .files
            .iter()
            .filter(|(path, _)| path.ends_with(".py") && is_source(path));
        let importers = sources.filter(|(_, text)| import.is_match(text)).count();
        let short = name.rsplit('-').next()?;
        let extra = usual.map_or(short, |(.., extra)| extra).to_owned();
        let is_new = !packaging::extras(scene.setup.facts).contains(&extra);
        (importers > 0 && is_new && !requirement.contains(';')).then(|| Self {
            requirement: requirement.to_owned(),
            name,
            extra,
            importers,
        })
    }

    /// One that is often optional, or else the one that is likeliest to be missed.
    fn best_of<'a>(requirements: impl Iterator<Item = &'a str>, scene: &Scene<'_>) -> Option<Self> {
        let all = requirements.filter_map(|requirement| Self::new(requirement, scene));
        all.max_by_key(|one| {
            (
                USUAL.iter().any(|(name, ..)| *name == one.name),
                one.importers,
            )
        })
    }
}

fn in_pyproject(text: &str, scene: &Scene<'_>) -> Option<(String, Dependency)> {
    let mut file: DocumentMut = text.parse().ok()?;
    let project = file.get_mut("project")?.as_table_mut()?;
    let listed = project.get_mut("dependencies")?.as_array_mut()?;
    let moved = Dependency::best_of(listed.iter().filter_map(Value::as_str), scene)?;
    listed.retain(|value| value.as_str() != Some(&moved.requirement));
    let extras = project
        .entry("optional-dependencies")
        .or_insert(toml_edit::table());
    let list = Array::from_iter([moved.requirement.as_str()]);
    extras
        .as_table_like_mut()?
        .insert(&moved.extra, toml_edit::value(list));
    Some((file.to_string(), moved))
}

fn in_setup_script(text: &str, scene: &Scene<'_>) -> Option<(String, Dependency)> {
    let list = regex!(r"(?s)([ \t]*)install_requires\s*=\s*\[(.*?)\],").captures(text)?;
    let items = Vec::from_iter(regex!(r#"\s*(["'])([^"'\n]+)["'],?"#).captures_iter(&list[2]));
    let moved = Dependency::best_of(items.iter().map(|item| &item[2]), scene)?;
    let item = items.iter().find(|item| item[2] == moved.requirement)?;
    let entry = format!(
        "{0}{1}{0}: [{0}{2}{0}]",
        &item[1], moved.extra, moved.requirement
    );
    let (offset, taken) = (list.get(2)?.start(), item.get(0)?.range());
    let (at, added) = match regex!(r"extras_require\s*=\s*\{(\s*)").captures(text) {
        Some(extras) if extras[1].is_empty() => (extras.get(0)?.end(), format!("{entry}, ")),
        Some(extras) => (extras.get(0)?.end(), format!("{entry},{}", &extras[1])),
        None if text.contains("extras_require") => return None,
        None => (
            list.get(0)?.end(),
            format!("\n{}extras_require={{{entry}}},", &list[1]),
        ),
    };
    let splices = [
        Splice::of(text, offset + taken.start..offset + taken.end, ""),
        Splice::of(text, at..at, &added),
    ];
    Some((Splice::apply(&splices, text)?, moved))
}

/// Has a CI file, a manual or tox's settings ask for `extra` wherever it installs the checkout.
fn with_extra_in(path: &str, text: &str, extra: &str) -> Option<FileChange> {
    let is_tox = path == "tox.ini";
    if is_generated(path) || is_packaging(path) && !is_tox {
        return None;
    }
    let installs = regex!(r#"(?mR)pip3? install (?:[^\n]*? )?(?:["']?\.(\[)|(\.)(?:[ \t]|$))"#);
    let mut splices = Vec::from_iter(installs.captures_iter(text).filter_map(|found| {
        Some(match found.get(1) {
            Some(bracket) => Splice::of(text, bracket.end()..bracket.end(), &format!("{extra},")),
            None => Splice::of(text, found.get(2)?.range(), &format!("\".[{extra}]\"")),
        })
    }));
    if let Some(section) = regex!(r"(?mR)^\[testenv\]$(?:\r?\n(?:[^\[\r\n].*)?)*")
        .find(text)
        .filter(|_| is_tox)
    {
        let (end, added) = match regex!(r"(?mR)^extras *=.*").find(section.as_str()) {
            Some(line) => (line.end(), format!("\n    {extra}")),
            None => ("[testenv]".len(), format!("\nextras = {extra}")),
        };
        splices.push(Splice::of(
            text,
            section.start() + end..section.start() + end,
            &added,
        ));
    }
    (!splices.is_empty()).then(|| FileChange::Edit {
        path: path.to_owned(),
        splices,
    })
}

fn propose(scene: &Scene<'_>, step: usize, _: &mut ChaCha8Rng) -> Option<DriftSite> {
    // Only the first install of the project brings its dependencies.
    let site = scene
        .setup
        .sites
        .iter()
        .find(|site| installs_project(&site.call))
        .filter(|site| site.step == step)?;
    let mut arguments = install_arguments(&site.call).into_iter();
    let (word, _) =
        arguments.find(|(_, argument)| matches!(argument, InstallArgument::Local { .. }))?;
    let moved_in =
        |path: &'static str, change: fn(&str, &Scene<'_>) -> Option<(String, Dependency)>| {
            Some((path, change(scene.files.text(path)?, scene)?))
        };
    let (path, (text, Dependency { name, extra, .. })) =
        moved_in("pyproject.toml", in_pyproject)
            .or_else(|| moved_in("setup.py", in_setup_script))?;
    let written = &site.text[word.range.clone()];
    let with_extra = match written.contains(']') {
        true => written.replacen(']', &format!(",{extra}]"), 1),
        false => format!("\"{}[{extra}]\"", word.value),
    };
    let mut command = site.text.to_owned();
    command.replace_range(word.range.clone(), &with_extra);
    let description = format!(
        "The project has `{name}` in its `{extra}` extra, and this step installs it without that extra."
    );
    let stale = Mismatch::shown_by(path, &extra, description);
    let mut files = vec![scene.rewritten(path, &text)?];
    files.extend(
        scene
            .files
            .iter()
            .filter_map(|(path, text)| with_extra_in(path, text, &extra)),
    );
    Some(DriftSite {
        in_both_worlds: without_requirements(scene)?,
        ..scene.reworded(step, &command, files, stale)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_every_use_and_nothing_else() {
        for (path, text, moved) in [
            (
                "pyproject.toml",
                "[project]\ndependencies = [\"idna\", \"click>=8\"]\n",
                "[project]\ndependencies = [\"idna\"]\n\n[project.optional-dependencies]\ncli = [\"click>=8\"]\n",
            ),
            (
                "setup.py",
                "setup(\n  install_requires=['idna', 'click>=8'],\n)",
                "setup(\n  install_requires=['idna',],\n  extras_require={'cli': ['click>=8']},\n)",
            ),
        ] {
            let files = [
                (path, text),
                ("kelp.py", "import click"),
                ("ci", "pip install -e .\npip install -e ../a"),
                ("Dockerfile", "RUN pip install -U pip .[docs]"),
                ("tox.ini", "[testenv]\ndeps = pytest\n"),
            ];
            let (steps, changed) = drifted(&DRIFTER, "pip install -e .", &files).unwrap();
            assert_eq!(
                (&*steps, &*changed[path]),
                ("pip install -e \".[cli]\"", moved)
            );
            assert_eq!(changed["Dockerfile"], "RUN pip install -U pip .[cli,docs]");
            assert_eq!(
                changed["tox.ini"],
                "[testenv]\nextras = cli\ndeps = pytest\n"
            );
            assert_eq!(changed["ci"], format!("{steps}\npip install -e ../a"));
        }
    }
}
