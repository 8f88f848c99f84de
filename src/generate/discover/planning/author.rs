//! A from-source section, with the commands that the project's packaging files suggest. No I/O.

use super::style;
use crate::ecosystem::{self, Subject};
use crate::project::recipe::patch::Hunk;
use crate::text::document::Document;

/// Each a section at the document's end.
pub(crate) fn sections(document: &Document, subject: &Subject<'_>) -> Vec<Vec<Hunk>> {
    let text = document.text();
    let gap = match text {
        "" => "",
        _ if text.ends_with('\n') => "\n",
        _ => "\n\n",
    };
    let section = |commands: Vec<String>| {
        let body = format!(
            "{gap}{}Run these in the top folder of a checkout:\n\n{}",
            style::heading(document, "Building from source"),
            style::block(document, &commands)
        );
        vec![Hunk {
            line: text.lines().count() + 1,
            file: None,
            old: String::new(),
            new: format!("{}\n", body.trim_end()),
        }]
    };
    ecosystem::owner_of(subject.facts)
        .usual_installs(subject.facts)
        .into_iter()
        .map(section)
        .collect()
}
