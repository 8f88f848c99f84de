//! Showing that the module which a check imports is the checkout's.

use std::collections::BTreeMap;

use regex::regex;
use serde_json::json;

use super::{packaging, usage};
use crate::ecosystem::interface::{Call, CheckedProject, sample};
use crate::storage::digest;
use crate::text::patterns::captures;
use crate::text::shell::quote;

const MOST_FILES: usize = 40;
const LINES_PER_FILE: usize = 12;
const LONGEST_LINE: usize = 120;
/// Where a project keeps its top-level modules.
const SOURCE_FOLDERS: [&str; 4] = ["src/", "", "lib/", "python/"];

/// A module's files: each as its package names it, and as the checkout does.
fn files_of<'a>(module: &str, project: &CheckedProject<'a>) -> Vec<(&'a str, &'a str)> {
    let (facts, path) = (project.subject.facts, module.replace('.', "/"));
    let in_folder = |folder: &str| {
        let (package, single) = (format!("{folder}{path}/"), format!("{folder}{path}.py"));
        let named = facts
            .paths()
            .filter(|path| path.ends_with(".py"))
            .filter_map(|path| match path == single {
                true => Some((path.rsplit('/').next()?, path)),
                false => Some((path.strip_prefix(&package)?, path)),
            });
        // Builds write version files, and leave tests out.
        Vec::from_iter(
            named.filter(|(name, _)| !regex!(r"version|(^|/)_?(con)?f?test").is_match(name)),
        )
    };
    SOURCE_FOLDERS
        .into_iter()
        .map(in_folder)
        .find(|files| !files.is_empty())
        .unwrap_or_default()
}

/// The check's own way to start Python, and the modules that it imports there.
fn imports<'a>(call: &Call, check: &'a str) -> Option<(&'a str, Vec<String>)> {
    let (option, code) = call
        .argument(&["-c"])
        .zip(call.value_of(&["-c"]))
        .filter(|_| call.tool == "python")?;
    let lists = captures(
        regex!(r"\b(?:import|from) +([\w.]+(?: *, *[\w.]+)*)"),
        &code.value,
    )
    .join(",");
    Some((
        &check[call.range().start..option.range.start],
        Vec::from_iter(lists.split(',').map(|name| name.trim().to_owned())),
    ))
}

pub(super) fn of_import(project: &CheckedProject<'_>) -> Option<String> {
    let stated = project
        .calls
        .iter()
        .filter_map(|call| imports(call, project.check));
    // A check that imports nothing itself runs a program or tests that do.
    let mut candidates = stated.chain([("python ", usage::modules(project.subject))]);
    let (python, module, files) = candidates.find_map(|(python, modules)| {
        let mut own = modules
            .into_iter()
            .map(|module| (python, files_of(&module, project), module));
        own.find(|(_, files, _)| !files.is_empty())
            .map(|(python, files, module)| (python, module, files))
    })?;
    let entry = files
        .iter()
        .find(|(name, _)| *name == "__init__.py")
        .copied();
    let describe = |(name, path)| {
        let text = (project.read)(path)?;
        let lines = text
            .lines()
            .map(str::trim)
            .filter(|line| (4..LONGEST_LINE).contains(&line.len()) && line.is_ascii());
        Some((
            name,
            json!([
                digest::of_bytes(&text),
                Vec::from_iter(sample(lines.collect(), LINES_PER_FILE))
            ]),
        ))
    };
    let dependencies = packaging::needed_with(project.subject.facts, &[]);
    let expected = json!({
        "module": module,
        "files": BTreeMap::from_iter(sample(files, MOST_FILES).chain(entry).filter_map(describe)),
        "dependencies": Vec::from_iter(dependencies.iter().map(|name| name.replace('-', "_"))),
    });
    Some(format!(
        "{python}-c {} {}",
        quote(include_str!("is_checkout.py")),
        quote(&expected.to_string())
    ))
}
