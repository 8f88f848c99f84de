//! What a recipe has to state for its steps' use of apt and of the shell's variables.

use regex::regex;

use crate::ecosystem::interface::{Call, Facts, Needs, ParsedStep};
use crate::text::patterns::captures;
use crate::text::shell::is_variable;

/// `apt-get build-dep` reads the lists of source packages, which Debian leaves switched off.
const LIST_SOURCES: &str = "sed -n 's/^deb /deb-src /p' /etc/apt/sources.list | sudo tee /etc/apt/sources.list.d/sources.list";

/// Whether a script with this path is likely to be sourced for its variables.
pub(super) fn is_settings_script(path: &str) -> bool {
    regex!(r"^(?:[^/]+/)?[^/]*(?:env|vars|settings|setup)[^/]*\.(?:sh|bash)$").is_match(path)
}

pub(super) fn add_package_lists(steps: &[&ParsedStep], needs: &mut Needs) {
    let calls = || steps.iter().flat_map(|step| &step.calls);
    if calls().any(|call| call.is("apt", "build-dep")) {
        needs.prerequisites.push(LIST_SOURCES.to_owned());
    }
    // The image has no package lists, as a reader's machine would.
    if calls()
        .find(|call| call.tool == "apt")
        .is_some_and(|first| first.verb() != "update")
    {
        needs.prerequisites.push("sudo apt-get update".to_owned());
    }
}

/// The variables that the lines of `script` export. After `set -a` that is all that they assign.
fn exported_by_script(script: &str, exports_all: bool) -> Vec<String> {
    match exports_all {
        true => captures(
            regex!(r"(?m)^\s*(?:export +)?([A-Za-z_][A-Za-z0-9_]*)="),
            script,
        ),
        false => captures(regex!(r"(?m)^\s*export +([A-Za-z_][A-Za-z0-9_]*)"), script),
    }
}

fn exported_by(call: &Call, facts: &Facts, exports_all: bool) -> Vec<String> {
    let names = || {
        call.operands()
            .filter_map(|word| word.value.split('=').next())
    };
    match call.tool.as_str() {
        "export" => Vec::from_iter(names().map(str::to_owned)),
        "declare" | "typeset" if call.has(&["-x", "-gx", "-rx"]) => {
            Vec::from_iter(names().map(str::to_owned))
        }
        "source" => exported_by_script(
            facts.text(call.verb().trim_start_matches("./")),
            exports_all,
        ),
        _ => Vec::new(),
    }
}

pub(super) fn add_inherited(steps: &[&ParsedStep], facts: &Facts, needs: &mut Needs) {
    let (mut names, mut exports_all) = (Vec::new(), false);
    for step in steps {
        if exports_all && step.calls.is_empty() {
            names.extend(exported_by_script(step.text(), true));
        }
        for call in &step.calls {
            exports_all = if call.tool == "set" {
                call.intent.exports_assignments
            } else {
                exports_all
            };
            names.extend(exported_by(call, facts, exports_all));
        }
    }
    for name in names {
        if name != "PATH" && is_variable(&name) && !needs.inherit.contains(&name) {
            needs.inherit.push(name);
        }
    }
}
