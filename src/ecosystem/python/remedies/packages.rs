//! The packages that a traceback says are missing, or too old.

use regex::regex;

use crate::ecosystem::interface::{Facts, Failure, Purpose, Remedy, normalize_name};
use crate::ecosystem::python::{installs, packaging, usage};
use crate::text::patterns::captures;
use crate::text::shell::quote;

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
    ("dateutil", "python-dateutil"),
    ("debug_toolbar", "django-debug-toolbar"),
    ("django", "django"),
    ("django_extensions", "django-extensions"),
    ("django_filters", "django-filter"),
    ("dotenv", "python-dotenv"),
    ("MySQLdb", "mysqlclient"),
    ("PIL", "pillow"),
    ("psycopg", "psycopg[binary]"),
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

/// Whether `package` is named for `module`, as `python3-openid` for `openid` or `pyyaml` for `yaml`.
fn is_named_for(package: &str, module: &str) -> bool {
    package.trim_start_matches("py") == module
        || format!("-{package}-").contains(&format!("-{module}-"))
}

/// The package with `module` among those that the project declares, and the common tools.
fn declared<'a>(module: &str, facts: &'a Facts) -> Option<&'a str> {
    let dependencies = facts.metadata.dependencies.iter().map(String::as_str);
    dependencies
        .chain(COMMON_TOOLS.iter().copied())
        .filter(|package| is_named_for(package, module))
        .min_by_key(|package| package.len())
}

/// What pip is given for the project's own lists of what its tests need, if no step has installed them.
/// Where the missing `package` is known, only the lists that have it.
fn lists_for_tests(failure: &Failure<'_>, package: Option<&str>) -> Vec<String> {
    let facts = failure.subject.facts;
    let mut lists = Vec::new();
    if let Some(extra) = installs::test_extra(facts) {
        let arguments = format!("-e \"{}[{extra}]\"", failure.path_to(""));
        lists.push((
            format!("{extra}]"),
            arguments,
            packaging::needed_with(facts, &[extra]),
        ));
    }
    if let Some(path) = installs::test_requirements(facts) {
        let arguments = format!("-r {}", quote(&failure.path_to(&path)));
        lists.push((path.clone(), arguments, packaging::listed_in(facts, &path)));
    }
    let is_installed = |sign: &str| {
        failure
            .earlier
            .iter()
            .any(|step| step.text().contains(sign))
    };
    lists.retain(|(sign, _, names)| {
        !is_installed(sign) && package.is_none_or(|package| names.contains(package))
    });
    Vec::from_iter(lists.into_iter().map(|(_, arguments, _)| arguments))
}

/// What pip is given for the checkout, unless a step has installed that.
fn uninstalled_checkout(failure: &Failure<'_>) -> Option<String> {
    (!failure.comes_after(Purpose::Install)).then(|| format!("-e {}", failure.path_to("")))
}

/// What to give pip for the module or program called `name`, the likeliest first.
fn for_missing(name: &str, failure: &Failure<'_>) -> Vec<String> {
    let (subject, facts) = (failure.subject, failure.subject.facts);
    let checkout = uninstalled_checkout(failure);
    let own = [usage::modules(subject), packaging::programs(facts)].concat();
    if name == "pkg_resources" {
        return vec!["'setuptools<81'".to_owned()];
    } else if own.iter().any(|own| own == name) {
        return Vec::from_iter(checkout);
    }
    let module = normalize_name(name);
    let is_module = !failure
        .missing_programs()
        .iter()
        .any(|program| program == name);
    // `pymysql` has a module that is named like it, but not the program `mysql`.
    let declared = declared(&module, facts).filter(|package| is_module || *package == module);
    let usual = WELL_KNOWN.iter().find(|(module, _)| *module == name);
    let package = declared
        .or(usual.map(|(_, package)| *package))
        .map(str::to_owned)
        .or_else(|| listed_for_tests(&module, facts));
    // All that it declares at once, where nothing has installed the project.
    let lacks_dependencies =
        declared.is_some_and(|name| !COMMON_TOOLS.contains(&name)) && packaging::is_packaged(facts);
    let mut arguments = Vec::from_iter(checkout.filter(|_| lacks_dependencies));
    // Code that tries an import and then fails otherwise may lack something else.
    let (_, afterwards) = failure
        .output
        .rsplit_once("No module named")
        .unwrap_or_default();
    let is_last_complaint = is_module && !afterwards.contains("During handling of the above");
    if !failure.step.purpose.is_setup() && (is_last_complaint || package.is_some()) {
        arguments.extend(lists_for_tests(failure, package.as_deref()));
    }
    arguments.extend(package.map(|package| quote(&package)));
    arguments
}

/// The package in whose code an import failed, if a requirements file holds it to one release.
fn pinned_too_long(failure: &Failure<'_>) -> Option<String> {
    let raised = regex!(
        r"-packages/(\w+)\S*\.py.*\n(?:\s.*\n)+(?:ImportError|AttributeError|ModuleNotFoundError: No module named '\w+\.)"
    );
    let traceback = raised.find_iter(failure.output).last()?.as_str();
    let module = normalize_name(&captures(regex!(r"-packages/(\w+)"), traceback).pop()?);
    let manifests = failure.subject.facts.manifests().iter();
    let lists = manifests.filter(|(path, _)| path.contains("requirements"));
    let pinned = lists.flat_map(|(_, text)| captures(regex!(r"(?m)^([\w.-]+)=="), text));
    pinned
        .map(|name| normalize_name(&name))
        .filter(|package| is_named_for(package, &module))
        .min_by_key(String::len)
}

pub(super) fn of(failure: &Failure<'_>) -> Vec<Remedy> {
    let steps = failure.earlier.iter().chain([&failure.step]);
    let mut calls = steps.flat_map(|step| step.calls.iter().map(|call| (call, step.text())));
    let installer = calls.rfind(|(call, _)| call.is("pip", "install"));
    let pip = installer.map_or("pip", |(call, text)| call.invocation(text));
    let modules = captures(regex!(r"No module named '?(\w+)"), failure.output);
    let missing = modules
        .into_iter()
        .rev()
        .take(3)
        .chain(failure.missing_programs());
    let mut arguments = Vec::from_iter(missing.flat_map(|name| for_missing(&name, failure)));
    if regex!(r"unrecognized arguments: .*--cov").is_match(failure.output) {
        arguments.push("pytest-cov".to_owned());
    }
    if regex!(r"unrecognized arguments: -|fixture '\w+' not found|Missing required plugins")
        .is_match(failure.output)
    {
        arguments.extend(lists_for_tests(failure, None));
    }
    let advised = captures(regex!(r"pip3? install ([A-Za-z][\w-]+)"), failure.output);
    let is_well_known = |name: &String| WELL_KNOWN.iter().any(|(_, package)| package == name);
    let advised = advised
        .iter()
        .map(|name| normalize_name(name))
        .filter(is_well_known);
    arguments.extend(advised.filter(|_| !failure.step.purpose.is_setup()));
    arguments.extend(pinned_too_long(failure).map(|package| format!("--upgrade {package}")));
    let install = |arguments| Remedy::Run(format!("{pip} install {arguments}"));
    let mut remedies = Vec::from_iter(arguments.into_iter().map(install));
    // A release often lacks the requirements files that its documents name.
    if failure.output.contains("Could not open requirements file")
        && packaging::is_packaged(failure.subject.facts)
    {
        let lists = lists_for_tests(failure, None).into_iter().take(1);
        let instead = lists.chain(uninstalled_checkout(failure));
        remedies
            .extend(instead.map(|arguments| Remedy::Rewrite(format!("{pip} install {arguments}"))));
    }
    remedies
}
