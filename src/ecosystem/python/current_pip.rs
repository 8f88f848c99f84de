//! A pip that is newer than Debian's, for documents that need one.

use super::pip;
use crate::ecosystem::interface::{Call, ParsedStep, Purpose};
use crate::text::shell::Word;

/// Those that Debian's pip 23.0.1 lacks.
const NEWER_OPTIONS: &[&str] = &[
    "-C",
    "--all-releases",
    "--build-constraint",
    "--group",
    "--keyring-provider",
    "--only-final",
    "--requirements-from-script",
    "--resume-retries",
    "--uploaded-prior-to",
];
/// `python -m venv` takes its pip from the wheel in this folder.
pub(super) const PREREQUISITES: [&str; 3] = [
    "sudo python3 -m pip install --upgrade pip",
    "sudo rm /usr/share/python-wheels/pip-*.whl",
    "sudo python3 -m pip download --no-deps --dest /usr/share/python-wheels pip",
];

fn is_too_new(call: &Call) -> bool {
    let mut options = call
        .arguments
        .iter()
        .filter_map(|word| word.value.split('=').next());
    call.tool == "pip"
        && !call.is_wrapped_by("uv")
        && (call.verb() == "lock" || options.any(|option| NEWER_OPTIONS.contains(&option)))
}

fn upgrades_pip(call: &Call) -> bool {
    let asks_for_more = |(word, name): (&Word, &str)| {
        name == "pip" && (word.value != "pip" || call.has(&["-U", "--upgrade"]))
    };
    call.has(&["--upgrade-deps"])
        || pip::is_pip_install(call) && call.intent.package_words().any(asks_for_more)
}

/// Whether a step uses what Debian's pip lacks before the steps have upgraded it.
pub(super) fn is_needed(steps: &[&ParsedStep]) -> bool {
    let mut is_current = false;
    for call in steps.iter().flat_map(|step| &step.calls) {
        if is_too_new(call) && !is_current {
            return true;
        }
        // A new environment starts with the old pip again.
        is_current =
            upgrades_pip(call) || is_current && call.intent.purpose != Purpose::CreateEnvironment;
    }
    false
}
