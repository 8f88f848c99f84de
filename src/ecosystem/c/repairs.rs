//! What a document that nearly builds may lack.

use crate::ecosystem::interface::{Facts, Insertion, ParsedStep, Purpose};

/// `configure` is called but has to be generated: by a command that the document gives too late,
/// or not at all.
pub(super) fn generate_configure(steps: &[&ParsedStep], facts: &Facts) -> Option<Insertion> {
    let calls = |step: &ParsedStep, tools: &[&str]| {
        step.calls
            .iter()
            .any(|call| tools.contains(&call.tool.as_str()))
    };
    let before = steps
        .iter()
        .position(|step| step.purpose == Purpose::Configure && calls(step, &["configure"]))?;
    if facts.has_file("configure") || !facts.has_file("configure.ac") {
        return None;
    }
    let documented = steps
        .iter()
        .find(|step| calls(step, &["autoreconf", "autogen.sh", "bootstrap"]));
    let script = ["autogen.sh", "bootstrap"]
        .into_iter()
        .find(|script| facts.is_executable(script));
    let command = documented
        .map(|step| step.text().to_owned())
        .or(script.map(|script| format!("./{script}")))
        .unwrap_or_else(|| "autoreconf -i".to_owned());
    Some(Insertion {
        before,
        commands: vec![command],
    })
}
