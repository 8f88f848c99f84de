//! What a traceback says that a Python set-up lacks.

use regex::regex;

use super::{packaging, usage};
use crate::ecosystem::interface::{Facts, Failure, Purpose, Remedy, normalize_name};
use crate::text::patterns::captures;

/// Tools that documents call without installing them. Any other name has to be a declared dependency.
pub(crate) const COMMON_TOOLS: &[&str] = &[
    "build",
    "coverage",
    "cython",
    "flake8",
    "mock",
    "nox",
    "pip",
    "pyflakes",
    "pytest",
    "setuptools",
    "tox",
    "wheel",
];

/// Modules that settings and examples import without saying so, and the packages that have them.
const WELL_KNOWN: &[(&str, &str)] = &[
    ("celery", "celery"),
    ("corsheaders", "django-cors-headers"),
    ("debug_toolbar", "django-debug-toolbar"),
    ("django", "django"),
    ("django_extensions", "django-extensions"),
    ("django_filters", "django-filter"),
    ("dotenv", "python-dotenv"),
    ("PIL", "pillow"),
    ("psycopg2", "psycopg2-binary"),
    ("pytz", "pytz"),
    ("redis", "redis"),
    ("requests", "requests"),
    ("rest_framework", "djangorestframework"),
    ("six", "six"),
    ("yaml", "pyyaml"),
];

/// The package for `module` that tox or a requirements file has on a line of its own.
fn listed_for_tests(module: &str, facts: &Facts) -> Option<String> {
    let lists = facts
        .manifests()
        .iter()
        .filter(|(path, _)| *path == "tox.ini" || path.contains("requirements"));
    let names = lists.flat_map(|(_, text)| {
        captures(
            regex!(r"(?mR)^\s*([A-Za-z][\w.-]*)\s*(?:[<>~!]|==|\[|$)"),
            text,
        )
    });
    names
        .map(|name| normalize_name(&name))
        .find(|name| name == module || name.ends_with(&format!("-{module}")))
}

pub(super) fn of(failure: &Failure<'_>) -> Vec<Remedy> {
    let Failure {
        subject,
        earlier,
        step,
        output,
    } = failure;
    let calls = earlier
        .iter()
        .chain([step])
        .flat_map(|step| step.calls.iter().map(|call| (call, step.text())));
    let installer = calls.rev().find(|(call, _)| call.is("pip", "install"));
    let pip = installer.map_or("pip", |(call, text)| call.invocation(text));
    let install = |what: &str| Remedy::Run(format!("{pip} install {what}"));
    let mut remedies = Vec::new();
    let modules = captures(regex!(r"No module named '?(\w+)"), output);
    for name in modules
        .into_iter()
        .rev()
        .take(3)
        .chain(failure.missing_programs())
    {
        let package = normalize_name(&name);
        let is_own = usage::modules(subject).contains(&name)
            || packaging::programs(subject.facts).contains(&name);
        if name == "pkg_resources" {
            remedies.push(install("'setuptools<81'"));
        } else if is_own && !earlier.iter().any(|step| step.has(Purpose::Install)) {
            remedies.push(install("-e ."));
        } else if !is_own {
            // As `python3-openid` for `openid`, or `pyyaml` for `yaml`.
            let has_it = |declared: &&str| {
                declared.trim_start_matches("py") == package
                    || declared.split('-').any(|part| part == package)
                    || declared.ends_with(&format!("-{package}"))
            };
            let known = subject
                .facts
                .metadata
                .dependencies
                .iter()
                .map(String::as_str)
                .chain(COMMON_TOOLS.iter().copied());
            let best = known
                .filter(|declared| *declared == package || has_it(declared))
                .min_by_key(|declared| declared.len());
            let undeclared = || {
                let usual = WELL_KNOWN.iter().find(|(module, _)| *module == name);
                usual
                    .map(|(_, package)| (*package).to_owned())
                    .or_else(|| listed_for_tests(&package, subject.facts))
            };
            // All that it declares at once, where nothing has installed the project.
            let is_declared = best.is_some_and(|name| !COMMON_TOOLS.contains(&name));
            if is_declared
                && packaging::is_packaged(subject.facts)
                && !earlier.iter().any(|step| step.has(Purpose::Install))
            {
                remedies.push(install("-e ."));
            }
            remedies.extend(
                best.map(str::to_owned)
                    .or_else(undeclared)
                    .map(|name| install(&name)),
            );
        }
    }
    if regex!(r"unrecognized arguments: .*--cov").is_match(output) {
        remedies.push(install("pytest-cov"));
    }
    let created = earlier
        .iter()
        .flat_map(|step| &step.calls)
        .filter_map(|call| call.intent.created_environment())
        .next_back();
    let activated = step
        .calls
        .iter()
        .find_map(|call| call.intent.activates.as_deref());
    if let Some((created, activated)) = created
        .zip(activated)
        .filter(|_| output.contains("No such file"))
    {
        remedies.push(Remedy::Rewrite(step.text().replacen(activated, created, 1)));
    }
    let removals = [
        (
            regex!(r"from 'collections' \(|module 'collections' has no attribute"),
            9,
        ),
        (
            regex!(
                r"module '(?:inspect|asyncio|gettext)' has no attribute|longintrepr\.h: No such"
            ),
            10,
        ),
    ];
    let last_with_it = removals
        .iter()
        .find(|(removal, _)| removal.is_match(output));
    remedies.extend(
        last_with_it
            .and_then(|(_, minor)| super::image_with_python(*minor, ""))
            .map(Remedy::Image),
    );
    let has_moved_on = regex!(
        r"(?mR)^(?:E +|\s*)(?:ImportError: cannot import name|AttributeError: (?:module|type object)|TypeError: .*(?:unexpected keyword|positional argument)|ModuleNotFoundError: No module named '(?:\w+\.|pkg_resources))"
    );
    remedies.extend(has_moved_on.is_match(output).then_some(Remedy::OlderIndex));
    remedies
}
