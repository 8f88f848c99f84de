//! Making a step ask for another interpreter.

use crate::ecosystem::interface::{Proposal, Site};

/// Asks for Python 3.`minor`, which is outside the project's `range`.
pub(super) fn with_python(site: &Site<'_>, minor: u8, range: &str) -> Option<Proposal> {
    let call = &site.call;
    let cause = format!("The command asks for Python 3.{minor}, but the project requires {range}");
    let pin = call
        .arguments
        .iter()
        .find(|word| word.value.starts_with("python=3"));
    if let Some(pin) = pin.filter(|_| call.tool == "conda") {
        return site.change(
            pin,
            &pin.value,
            &format!("python=3.{minor}"),
            format!("{cause}."),
        );
    }
    let description = format!("{cause}, and 3.{minor} is not installed.");
    let named = call.value_of(&["-p", "--python"]);
    let mut words = call.wrappers.iter().chain([&call.program]).chain(named);
    match words.find(|word| matches!(word.value.as_str(), "python" | "python3")) {
        Some(python) => Some(site.splice(
            python.range.clone(),
            &format!("python3.{minor}"),
            description,
        )),
        None if call.tool == "uv" && named.is_none() => Some(site.add_after(
            call.argument(&["venv", "sync"])?,
            &format!("--python 3.{minor}"),
            description,
        )),
        None => None,
    }
}
