//! What a command is for, where its calls alone do not tell.

use regex::regex;

use crate::ecosystem::{Call, Ecosystem, ParsedStep, Purpose};

/// Whether `call` only works out a value, as in `make -j$(nproc)`.
fn is_substituted(call: &Call, text: &str) -> bool {
    let before = text.get(..call.range().start).unwrap_or("");
    before.matches("$(").count() > before.matches(')').count()
        || before.matches('`').count() % 2 == 1
}

/// Whether it sets a shell variable and calls nothing with it.
pub(super) fn is_assignment(step: &ParsedStep) -> bool {
    regex!(r"^[A-Za-z_][A-Za-z0-9_]*\+?=").is_match(step.text())
        && step
            .calls
            .iter()
            .all(|call| is_substituted(call, step.text()))
}

/// The index of the call that tells most about `step`.
fn main_call(step: &ParsedStep) -> Option<usize> {
    let purpose = |at: &usize| step.purposes[*at];
    let counted = || {
        (0..step.calls.len()).filter(|at| {
            purpose(at) > Purpose::Upkeep || !is_substituted(&step.calls[*at], step.text())
        })
    };
    let highest = counted().max_by_key(purpose)?;
    // A chain that sets the project up is a step, even if it also cleans, tests or tries it.
    let setting_up = counted()
        .filter(|at| purpose(at).works_on_project() || purpose(at) == Purpose::Requirements)
        .max_by_key(purpose);
    let ends_in_upkeep = counted()
        .next_back()
        .is_some_and(|last| purpose(&last) == Purpose::Upkeep);
    match setting_up {
        Some(at)
            if (Purpose::Test..=Purpose::Upkeep).contains(&purpose(&highest))
                && !ends_in_upkeep =>
        {
            Some(at)
        }
        _ => Some(highest),
    }
}

/// Sets the step's purpose and toolset from those of its calls.
pub(super) fn settle(step: &mut ParsedStep, owner: &dyn Ecosystem) {
    let Some(at) = main_call(step) else {
        if is_assignment(step) {
            (step.purpose, step.toolset) = (Purpose::Prepare, None);
        }
        return;
    };
    let (intent, purpose) = (&step.calls[at].intent, step.purposes[at]);
    let is_owners = purpose.works_on_project() || purpose == Purpose::Test;
    // Any tool may build the archive that another installs.
    step.toolset = intent
        .toolset
        .filter(|_| !intent.makes_archive)
        .or(owner.usual_toolset().filter(|_| is_owners));
    step.purpose = match step.calls.iter().any(|call| call.intent.is_for_other_shell) {
        true => Purpose::OtherSystem,
        false => purpose,
    };
}

/// An archive that an earlier command builds is this checkout, and no published release.
pub(super) fn link_archives(steps: &mut [ParsedStep], reach: usize) {
    let mut builder: Option<(usize, usize)> = None;
    for at in 0..steps.len() {
        for call in 0..steps[at].calls.len() {
            let intent = &steps[at].calls[call].intent;
            if intent.makes_archive {
                builder = Some((at, call));
            } else if intent.installs_archive
                && let Some((step, building)) = builder
                && steps[step].command.line() + reach >= steps[at].command.line()
            {
                steps[step].purposes[building] = Purpose::Prepare;
                steps[at].purposes[call] = Purpose::Install;
            }
        }
    }
}
