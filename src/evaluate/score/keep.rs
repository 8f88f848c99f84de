//! Whether a fix keeps a step that the check would not miss. No I/O.

use crate::ecosystem::{self, Call};
use crate::fault::{Fault, Step};

const HAS_SUBCOMMANDS: &[&str] = &[
    "apt",
    "cargo",
    "conda",
    "git",
    "make",
    "pip",
    "poetry",
    "pre-commit",
    "uv",
];
const IDLE_OPTIONS: &[&str] = &["--help", "-h", "--version", "--dry-run"];

/// What a call is for, whichever of the usual tools does it.
fn purpose(call: &Call) -> String {
    let purpose = match (call.tool.as_str(), call.verb()) {
        _ if call.created_environment().is_some() => "create an environment".to_owned(),
        ("pip" | "poetry", "install") | ("uv", "sync") => "install".to_owned(),
        ("make", "all") => "make ".to_owned(),
        (tool, verb) if HAS_SUBCOMMANDS.contains(&tool) => format!("{tool} {verb}"),
        ("bash" | "sh" | "python", script) => {
            script.rsplit('/').next().unwrap_or(script).to_owned()
        }
        (tool, _) => tool.to_owned(),
    };
    if call.argument(IDLE_OPTIONS).is_some() {
        format!("ask about {purpose}")
    } else {
        purpose
    }
}

fn purposes<'a>(steps: impl Iterator<Item = &'a Step>) -> Vec<String> {
    steps
        .flat_map(|step| ecosystem::calls(step.text()))
        .map(|call| purpose(&call))
        .collect()
}

/// Whether `fixed` does all that the steps touched by `fault` did, as often as `original`.
pub(super) fn keeps_the_step(fault: &Fault, original: &[Step], fixed: &[Step]) -> bool {
    let touched = fault.touched();
    let (before, after) = (purposes(original.iter()), purposes(fixed.iter()));
    let count =
        |all: &[String], wanted: &String| all.iter().filter(|purpose| *purpose == wanted).count();
    let at_stake = purposes(original.iter().filter(|step| touched.contains(&step.place)));
    at_stake
        .iter()
        .all(|purpose| count(&after, purpose) >= count(&before, purpose))
}
