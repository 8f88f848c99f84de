//! Which calls check a set-up, and how much they show. No I/O.

use super::paths::{ending, file_name};
use crate::ecosystem::Call;

const TEST_RUNNERS: &[&str] = &[
    "ctest",
    "nox",
    "poetryruntest",
    "pytest",
    "runtest",
    "tox",
    "unittest",
];
/// That one of these answers says nothing of the project.
const SET_UP_TOOLS: &[&str] = &[
    "autogen",
    "bootstrap",
    "build",
    "cargo",
    "cmake",
    "conda",
    "config",
    "configure",
    "gcc",
    "git",
    "install",
    "make",
    "meson",
    "ninja",
    "pip",
    "poetry",
    "python",
    "setup",
    "uv",
];
const SET_UP_VERBS: &[&str] = &["build", "develop", "install", "setup", "sync"];
const TEST_TARGETS: &[&str] = &["check", "test", "tests"];

/// From the least telling to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Check {
    /// Asks a program for its version or its help.
    Probe,
    /// Runs a script, a one-liner or a built program.
    Trial,
    Tests,
}

pub(super) fn is_probe(call: &Call) -> bool {
    call.argument(&["--version", "--help"]).is_some()
        || matches!(&call.arguments[..], [only] if only.value == "-V" && call.tool != "ctest")
}

fn is_set_up_tool(path: &str) -> bool {
    let stem = file_name(path).split('.').next().unwrap_or("");
    SET_UP_TOOLS.contains(&stem)
}

/// The file that it runs, if it is run by a path or an interpreter.
fn script(call: &Call) -> Option<&str> {
    match call.tool.as_str() {
        "python" | "bash" | "sh" if call.argument(&["-c"]).is_some() => None,
        "python" | "bash" | "sh" => Some(call.verb()),
        _ => Some(call.program.value.as_str()).filter(|path| path.contains(['/', '.'])),
    }
}

/// By its name or its folder's: one higher up may be an environment such as `test_env`.
fn is_test_script(path: &str) -> bool {
    path.rsplit('/')
        .take(2)
        .any(|part| part.contains("test") || part.contains("check"))
}

fn is_built_program(call: &Call) -> bool {
    let path = &call.program.value;
    let is_of_system = ["/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/"]
        .iter()
        .any(|folder| path.starts_with(folder));
    path.contains('/')
        && ending(path).is_empty()
        && !is_of_system
        && !is_set_up_tool(&call.tool)
        && !SET_UP_VERBS.contains(&call.verb())
}

pub(super) fn of_call(call: &Call) -> Option<Check> {
    let has = |words: &[&str]| call.argument(words).is_some();
    if is_probe(call) {
        return (!is_set_up_tool(&call.tool)).then_some(Check::Probe);
    }
    Some(match (call.tool.as_str(), call.verb()) {
        ("make" | "ninja", _) | ("python", "setup.py" | "manage.py") if has(TEST_TARGETS) => {
            Check::Tests
        }
        ("cmake", _) if has(&["--build"]) => {
            let target = call.value_of(&["--target", "-t"])?;
            return TEST_TARGETS
                .contains(&target.value.as_str())
                .then_some(Check::Tests);
        }
        ("cargo" | "meson" | "hatch", "test") => Check::Tests,
        ("python", "setup.py") => return None,
        ("pytest", _) if has(&["--collect-only", "--co"]) => Check::Trial,
        (tool, _) if TEST_RUNNERS.contains(&tool) || script(call).is_some_and(is_test_script) => {
            Check::Tests
        }
        ("cargo", "run") | ("python", _) => Check::Trial,
        _ if is_built_program(call) => Check::Trial,
        _ => return None,
    })
}
