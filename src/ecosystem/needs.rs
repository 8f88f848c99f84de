//! What one command provides for a later one. A guess: only a proof settles it.

use super::{Call, Facts, Site};

/// Programs that are there before any step.
const ALWAYS_THERE: &[&str] = &[
    "apt",
    "bash",
    "cat",
    "cd",
    "chmod",
    "cp",
    "echo",
    "export",
    "git",
    "ls",
    "mkdir",
    "pip",
    "poetry",
    "sh",
    "source",
    "uv",
    "venv",
    "virtualenv",
];

fn mentions(call: &Call, path: &str) -> bool {
    let path = path.trim_start_matches("./").trim_end_matches('/');
    let is_in = |word: &str| {
        word.trim_start_matches("./")
            .strip_prefix(path)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    !path.is_empty()
        && call
            .arguments
            .iter()
            .chain([&call.program])
            .any(|word| is_in(&word.value))
}

/// Whether a call works only from inside the project.
fn needs_project_folder(site: &Site<'_>, facts: &Facts) -> bool {
    let call = &site.call;
    let names_a_file = call
        .arguments
        .iter()
        .chain([&call.program])
        .any(|word| facts.has_file(&word.value) || word.value.starts_with(".."));
    let builds = matches!(
        call.tool.as_str(),
        "make" | "cmake" | "cargo" | "tox" | "poetry" | "autoreconf" | "pytest" | "ninja"
    );
    builds || names_a_file || site.installs_project() || call.is("uv", "sync")
}

/// What `later` would lack if `earlier` had not run.
pub(super) fn lacking(earlier: &Site<'_>, later: &Site<'_>, facts: &Facts) -> Option<String> {
    let (first, second) = (&earlier.call, &later.call);
    let last_operand = first.operands().last().map_or("", |word| &word.value);
    let made = first
        .clone_target()
        .map(|(_, folder)| folder)
        .or(first.created_environment());
    if let Some(folder) = made.or((first.tool == "mkdir").then_some(last_operand)) {
        return mentions(second, folder).then(|| format!("the folder `{folder}`"));
    }
    let runs_script =
        matches!(second.tool.as_str(), "bash" | "sh") && facts.has_file(second.verb());
    let runs_project = runs_script || !ALWAYS_THERE.contains(&second.tool.as_str());
    let (needed, what) = match (first.tool.as_str(), first.verb()) {
        ("cd", folder) => (
            needs_project_folder(later, facts),
            format!("`{folder}` as its working folder"),
        ),
        ("export", assignment) => (
            runs_project,
            format!("the variable `{}`", assignment.split('=').next()?),
        ),
        ("source", _) if first.activated_environment().is_some() => {
            (runs_project, "the active environment".to_owned())
        }
        ("conda", "activate") => (runs_project, "the active environment".to_owned()),
        ("conda", "create" | "env") => (
            second.is("conda", "activate"),
            "the environment that it activates".to_owned(),
        ),
        ("apt", "update") => (second.is("apt", "install"), "the package lists".to_owned()),
        ("cp" | "mv" | "ln", _) => (runs_project, format!("the file `{last_operand}`")),
        ("chmod", _) => (
            mentions(second, last_operand),
            format!("permission to execute `{last_operand}`"),
        ),
        ("autoreconf" | "autogen.sh" | "bootstrap" | "bootstrap.sh", _) => (
            second.tool == "configure",
            "the `configure` script".to_owned(),
        ),
        ("configure" | "cmake" | "meson", _) => (
            matches!(second.tool.as_str(), "make" | "cmake" | "ninja" | "ctest"),
            "a configured build".to_owned(),
        ),
        ("make", "" | "all") => (
            second.is("make", "test") || second.tool == "ctest",
            "the built programs".to_owned(),
        ),
        ("tox" | "make", _) => (
            second.activated_environment().is_some(),
            "the environment that it activates".to_owned(),
        ),
        ("pip" | "poetry" | "apt" | "conda", "install") | ("uv", "sync") => {
            (runs_project, "the installed packages".to_owned())
        }
        _ => return None,
    };
    needed.then_some(what)
}
