//! Small patches for a document that nearly works. No I/O.

use newline_converter::dos2unix;

use super::style;
use crate::ecosystem::{self, Insertion, Purpose, Subject};
use crate::generate::discover::reading::item::{Item, parsed};
use crate::project::recipe::patch::{self, Hunk};
use crate::text::document::{Command, Document, Splice};

/// How many of a page's ways to install the published release are tried with the checkout.
const MOST_PUBLISHED: usize = 2;

/// `commands` as lines above `anchor` or, where it stands in a sentence, as a block above that.
pub(crate) fn insertion(document: &Document, anchor: &Command, commands: &[String]) -> Splice {
    let lines = commands
        .iter()
        .map(|command| document.insert_before(anchor, command));
    let lines = lines.collect::<Option<Vec<Splice>>>().unwrap_or_default();
    if let Some(first) = lines.first() {
        return Splice {
            new: String::from_iter(lines.iter().map(|line| line.new.as_str())),
            ..first.clone()
        };
    }
    let above: Vec<&str> = document.text().lines().take(anchor.line()).collect();
    let paragraph = above
        .iter()
        .rposition(|line| line.trim().is_empty())
        .map_or(1, |blank| blank + 2);
    let block = format!("First run:\n\n{}", style::block(document, commands));
    Splice {
        start: document.line_range(None, paragraph).start,
        old: String::new(),
        new: block.replace('\n', document.line_ending(anchor)),
    }
}

pub(crate) fn repairs(
    document: &Document,
    items: &[Item],
    subject: &Subject<'_>,
) -> Vec<Vec<Hunk>> {
    let patch = |Insertion { before, commands }| {
        let Splice { start, new, .. } = insertion(document, &items[before].command, &commands);
        vec![Hunk {
            line: document.text()[..start].matches('\n').count() + 1,
            new: dos2unix(&new).into_owned(),
            ..Hunk::default()
        }]
    };
    Vec::from_iter(
        ecosystem::repairs(&parsed(items), subject.facts)
            .into_iter()
            .map(patch),
    )
}

/// Patches that each install the checkout where a command installs the published release.
pub(crate) fn with_checkout(
    document: &Document,
    items: &[Item],
    subject: &Subject<'_>,
) -> Vec<Vec<Hunk>> {
    let patch = |item: &Item| {
        let command = ecosystem::owner_of(subject.facts).with_checkout(item, subject)?;
        let text = Splice::apply(
            &[document.replace(&item.command, &command)],
            document.text(),
        )?;
        Some(patch::between(None, document.text(), &text))
    };
    let published = items
        .iter()
        .filter(|item| item.purpose == Purpose::Published && !item.is_optional);
    Vec::from_iter(published.take(MOST_PUBLISHED).filter_map(patch))
}
