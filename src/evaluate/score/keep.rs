//! Whether a fix keeps a step that the check would not miss. No I/O.

use crate::ecosystem::{self, Call};
use crate::fault::{Fault, Step};

const IDLE_OPTIONS: &[&str] = &["--help", "-h", "--version", "--dry-run"];

/// What a call is for, whichever of the usual tools does it.
fn purpose(call: &Call) -> String {
    let action = &call.intent.action;
    if call.has(IDLE_OPTIONS) {
        format!("ask about {action}")
    } else {
        action.clone()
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
