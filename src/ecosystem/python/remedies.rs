//! What a traceback says that a Python set-up lacks.

use regex::regex;

use super::{packaging, usage};
use crate::ecosystem::interface::{Failure, Purpose, Remedy, normalize_name};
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
    let installer = calls.filter(|(call, _)| call.is("pip", "install")).last();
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
            // All that it declares at once, where nothing has installed the project.
            let is_declared = best.is_some_and(|name| !COMMON_TOOLS.contains(&name));
            if is_declared && packaging::is_packaged(subject.facts) && !earlier.iter().any(|step| step.has(Purpose::Install)) {
                remedies.push(install("-e ."));
            }
            remedies.extend(best.map(install));
        }
    }
    if regex!(r"unrecognized arguments: .*--cov").is_match(output) {
        remedies.push(install("pytest-cov"));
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
