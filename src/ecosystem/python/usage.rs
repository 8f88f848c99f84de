//! A use of an installed project: importing it, and starting its program.

use regex::regex;

use super::packaging;
use super::toolsets::{MANAGERS, POETRY, TOX, UV};
use crate::ecosystem::interface::{CheckSearch, Found, Purpose, Subject, Walk, normalize_name};
use crate::text::patterns::captures;
use crate::text::shell::quote;

/// Modules that lie beside a project's own.
const OTHER_MODULES: &str = "test tests doc docs example examples setup conftest noxfile scripts tools src benchmarks versioneer";

/// What goes in front of a program to get the project's environment.
pub(super) fn prefix(search: &CheckSearch<'_>) -> String {
    let calls = || search.steps.iter().flat_map(|step| &step.calls);
    let unactivated = calls()
        .find_map(|call| call.intent.created_environment())
        .filter(|folder| {
            calls().any(|call| call.program.value.contains(folder) || call.is_wrapped_by("uv"))
        });
    match search.toolset {
        manager if *manager == POETRY || MANAGERS.contains(manager) => {
            format!("{} run ", manager.name)
        }
        _ if calls().any(|call| call.intent.purpose == Purpose::Activate) => String::new(),
        toolset if *toolset == UV => "uv run --no-sync ".to_owned(),
        _ => unactivated.map_or(String::new(), |folder| {
            format!("{}/bin/", seen_from_check(search, folder))
        }),
    }
}

/// The path of the `environment` that a step made, from the folder that the check runs in.
fn seen_from_check(search: &CheckSearch<'_>, environment: &str) -> String {
    let Some((folder, checkout)) = search.nested_in else {
        return environment.to_owned();
    };
    let mut walk = Walk::new(checkout);
    for step in search.steps {
        walk.take(step);
        if step.has(Purpose::CreateEnvironment) {
            break;
        }
    }
    walk.path_from(folder, environment)
}

/// The project's top-level modules, the one with its name first.
pub(super) fn modules(subject: &Subject<'_>) -> Vec<String> {
    let paths = String::from_iter(subject.facts.paths().map(|path| format!("{path}\n")));
    let patterns = [
        regex!(r"(?m)^(?:src/|[lL]ib/|python/)?(\w+)/__init__\.py$"),
        regex!(r"(?m)^(?:src/)?(\w+/\w+)/__init__\.py$"),
        regex!(r"(?m)^(?:src/)?(\w+)\.py$"),
    ];
    let found = patterns
        .iter()
        .flat_map(|pattern| captures(pattern, &paths));
    let mut modules = Vec::from_iter(found.map(|path| path.replace('/', ".")));
    modules.retain(|module| {
        !module
            .split('.')
            .any(|part| OTHER_MODULES.split(' ').any(|other| other == part))
    });
    let name = normalize_name(subject.name);
    modules.sort_by_key(|module| {
        (
            !subject.is_packaged_as(module),
            !name.contains(&normalize_name(module)),
        )
    });
    modules.truncate(4);
    // A package may be installed under another name than its folder has.
    let own = name.replace('-', "_");
    if !modules.iter().any(|module| subject.is_packaged_as(module))
        && subject.facts.has_file("lib/__init__.py")
    {
        modules.insert(0, own);
    }
    modules
}

pub(super) async fn find(search: &mut CheckSearch<'_>) -> Found {
    if *search.toolset == TOX {
        return Ok(None);
    }
    // `-I` keeps the working folder off the path, so that only an installed project is found.
    let is_installed = search.steps.iter().any(|step| step.has(Purpose::Install));
    let (prefix, isolation) = (prefix(search), if is_installed { "-I " } else { "" });
    let import = |module: &String| format!("{prefix}python {isolation}-c 'import {module}'");
    let imports = Vec::from_iter(modules(search.subject).iter().map(import));
    let Some(import) = search.first_succeeding(imports, 60).await? else {
        return Ok(None);
    };
    let programs = packaging::programs(search.subject.facts);
    let with_program = programs
        .first()
        .map(|program| format!("{} && {prefix}{} --help", import.run, quote(program)));
    Ok(search
        .first_succeeding(Vec::from_iter(with_program), 20)
        .await?
        .or(Some(import)))
}
