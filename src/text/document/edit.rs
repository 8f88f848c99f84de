//! Changes to a command, as the smallest splice that says so in the document's markup.

use std::ops::Range;

use super::outline::BlockKind;
use super::{Command, Document, Splice};

/// The length in bytes of what two runs of characters begin with.
fn shared(left: impl Iterator<Item = char>, right: impl Iterator<Item = char>) -> usize {
    left.zip(right)
        .take_while(|(left, right)| left == right)
        .map(|(c, _)| c.len_utf8())
        .sum()
}

impl Document {
    /// The splice that makes `command`, one of this document's, read `text`.
    ///
    /// # Panics
    ///
    /// It may, if `command` is of another document.
    pub fn replace(&self, command: &Command, text: &str) -> Splice {
        let old = command.text();
        let head = shared(old.chars(), text.chars());
        let tail = shared(old[head..].chars().rev(), text[head..].chars().rev());
        let mut source = command.excerpt.source_of(head..old.len() - tail);
        if self.outline.blocks[command.block].is_in_table {
            // The backslash before a pipe goes with it.
            source.start = command.excerpt.source_of(head..head).start;
        }
        Splice {
            start: source.start,
            old: self.text[source].to_owned(),
            new: self.marked_up(command, &text[head..text.len() - tail]),
        }
    }

    /// Removes the command's lines. A command in a sentence has none of its own.
    pub(crate) fn delete(&self, command: &Command) -> Option<Splice> {
        let lines = self.own_lines(command)?;
        Some(Splice {
            start: lines.start,
            old: self.text[lines].to_owned(),
            new: String::new(),
        })
    }

    /// Adds a command on a line above `anchor`, with the same margin and prompt.
    pub(crate) fn insert_before(&self, anchor: &Command, text: &str) -> Option<Splice> {
        let start = self.own_lines(anchor)?.start;
        let margin = &self.text[start..anchor.span().start];
        let new = format!(
            "{margin}{}{}",
            self.marked_up(anchor, text),
            self.line_ending(anchor)
        );
        Some(Splice {
            start,
            old: String::new(),
            new,
        })
    }

    /// The bytes that belong to a command: its whole lines where it has any.
    pub(crate) fn region(&self, command: &Command) -> Range<usize> {
        self.own_lines(command).unwrap_or_else(|| command.span())
    }

    /// The bytes of a line of `file` with its ending; none if there is no such line.
    pub(crate) fn line_range(&self, file: Option<&str>, number: usize) -> Range<usize> {
        let named = self.files.iter().find(|(path, _)| path.as_deref() == file);
        let Some((_, bytes)) = named.filter(|_| number > 0) else {
            return self.text.len()..self.text.len();
        };
        let line = self.lines_of_whole(number.saturating_add(self.lines.number(bytes.start) - 1));
        line.start.min(bytes.end)..line.end.min(bytes.end)
    }

    /// As [`Document::line_range`], for a line that is counted through all files.
    pub(super) fn lines_of_whole(&self, number: usize) -> Range<usize> {
        let start = |number: usize| self.lines.start(number).unwrap_or(self.text.len());
        start(number)..start(number.saturating_add(1))
    }

    fn own_lines(&self, command: &Command) -> Option<Range<usize>> {
        let line = |number: usize| self.line_range(command.file(), number);
        let lines = line(command.line).start..line(command.last_line).end;
        match self.outline.blocks[command.block].kind {
            BlockKind::Inline | BlockKind::Prose => None,
            BlockKind::Html if self.text[lines.clone()].contains('<') => None,
            _ => Some(lines),
        }
    }

    /// That of the command's file.
    pub(crate) fn line_ending(&self, command: &Command) -> &'static str {
        let text = &self.text[self.file_at(command.span().start).1.clone()];
        let first = text.find(['\r', '\n']).map_or("", |at| &text[at..]);
        ["\r\n", "\r"]
            .into_iter()
            .find(|ending| first.starts_with(ending))
            .unwrap_or("\n")
    }

    fn marked_up(&self, command: &Command, text: &str) -> String {
        let block = &self.outline.blocks[command.block];
        let text = match block.kind {
            _ if block.is_in_table => text.replace('|', "\\|").into(),
            BlockKind::Html => html_escape::encode_text(text),
            _ => text.into(),
        };
        let before =
            &self.text[self.line_range(command.file(), command.line).start..command.span().start];
        // The colon is that of Org's fixed-width lines.
        let is_margin = |c| " \t>".contains(c) || c == ':' && block.kind == BlockKind::Code;
        let margin = &before[..before.len() - before.trim_start_matches(is_margin).len()];
        text.replace('\n', &format!("{}{margin}", self.line_ending(command)))
    }
}
