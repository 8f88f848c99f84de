//! Small patches for a document that nearly works. No I/O.

use newline_converter::dos2unix;

use super::item::{Item, parsed};
use super::style;
use crate::ecosystem::{self, Insertion, Subject};
use crate::project::recipe::patch::Hunk;
use crate::text::document::Document;

/// `commands` as lines above `item` or, where it stands in a sentence, as a block above that.
fn insert_before(document: &Document, item: &Item, commands: &[String]) -> Hunk {
    let lines: Option<String> = commands
        .iter()
        .map(|command| Some(document.insert_before(&item.command, command)?.new))
        .collect();
    if let Some(new) = lines {
        return Hunk {
            line: item.command.line(),
            file: None,
            old: String::new(),
            new: dos2unix(&new).into_owned(),
        };
    }
    let above: Vec<&str> = document.text().lines().take(item.command.line()).collect();
    let paragraph = above
        .iter()
        .rposition(|line| line.trim().is_empty())
        .map_or(1, |blank| blank + 2);
    Hunk {
        line: paragraph,
        file: None,
        old: String::new(),
        new: format!(
            "Install the project first:\n\n{}",
            style::block(document, commands)
        ),
    }
}

pub(super) fn repairs(
    document: &Document,
    items: &[Item],
    subject: &Subject<'_>,
) -> Vec<Vec<Hunk>> {
    let patch =
        |Insertion { before, commands }| vec![insert_before(document, &items[before], &commands)];
    Vec::from_iter(
        ecosystem::repairs(&parsed(items), subject.facts)
            .into_iter()
            .map(patch),
    )
}
