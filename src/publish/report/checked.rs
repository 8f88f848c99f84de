//! What `check` found: for a terminal, and as an annotation of a GitHub workflow.

use super::verification::as_workflow_text;
use crate::generate::discover::{Breakage, Checked};

pub(crate) fn text(checked: &Checked) -> String {
    let mut text = String::from_iter(
        checked
            .skipped
            .iter()
            .map(|step| format!("not judged, since it is an example: {step}\n")),
    );
    if let Some(Breakage {
        file,
        line,
        command,
        problem,
        log,
    }) = &checked.breakage
    {
        text += &format!("{file}:{line}: `{command}` {problem}\n");
        text.extend(log.lines().map(|line| format!("  | {line}\n")));
    } else if let Some(check) = &checked.check {
        text.extend(checked.steps.iter().map(|step| format!("passed: {step}\n")));
        text += &format!("The documents work, as `{check}` shows.\n");
    }
    text.extend(
        checked
            .fix
            .iter()
            .map(|fix| format!("\nWith this fix they work:\n{fix}")),
    );
    text
}

/// `folder` is where the project lies in the repository.
pub(crate) fn annotation(checked: &Checked, folder: &std::path::Path) -> String {
    let Some(Breakage { file, line, .. }) = &checked.breakage else {
        return format!(
            "::notice title=breakme check::{}\n",
            as_workflow_text(text(checked).trim_end())
        );
    };
    let path = folder.join(file).display().to_string();
    let path = as_workflow_text(path.trim_start_matches("./"))
        .replace(':', "%3A")
        .replace(',', "%2C");
    format!(
        "::error file={path},line={line},title=breakme check::{}\n",
        as_workflow_text(text(checked).trim_end())
    )
}
