//! Lines of text as byte ranges.

use std::ops::Range;

/// Each line without its ending.
pub(super) fn ranges(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.split_inclusive('\n').scan(0, |start, line| {
        let range = *start..*start + line.trim_end_matches(['\n', '\r']).len();
        *start += line.len();
        Some(range)
    })
}

/// One line of a document.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub start: usize,
    pub text: &'a str,
}

impl<'a> Line<'a> {
    /// The lines of `source` from the one that begins at `start`.
    pub fn from(source: &'a str, start: usize) -> impl Iterator<Item = Self> {
        ranges(&source[start..]).map(move |range| Self {
            start: start + range.start,
            text: &source[start..][range],
        })
    }

    pub fn end(self) -> usize {
        self.start + self.text.len()
    }

    /// The line without its first `bytes`.
    pub fn after(self, bytes: usize) -> Self {
        Self {
            start: self.start + bytes,
            text: &self.text[bytes..],
        }
    }

    /// The line after the marks of the Markdown quotes that it stands in.
    pub fn unquoted(self) -> Self {
        let marks = self.text.len() - self.text.trim_start_matches([' ', '\t', '>']).len();
        self.after(self.text[..marks].rfind('>').map_or(0, |at| at + 1))
    }

    pub fn content(self) -> &'a str {
        self.text.trim()
    }

    pub fn is_blank(self) -> bool {
        self.content().is_empty()
    }

    pub fn margin(self) -> &'a str {
        &self.text[..self.text.len() - self.text.trim_start_matches([' ', '\t']).len()]
    }

    /// The column of the first character, with tab stops of eight.
    pub fn indent(self) -> usize {
        self.margin().bytes().fold(0, |column, byte| {
            if byte == b'\t' {
                column / 8 * 8 + 8
            } else {
                column + 1
            }
        })
    }
}

/// Finds the line of an offset.
#[derive(Clone, Debug)]
pub(super) struct LineIndex {
    starts: Vec<usize>,
}

impl LineIndex {
    pub fn new(text: &str) -> Self {
        let after_breaks = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        Self {
            starts: std::iter::once(0).chain(after_breaks).collect(),
        }
    }

    /// Counts from 1.
    pub fn number(&self, offset: usize) -> usize {
        self.starts.partition_point(|start| *start <= offset)
    }

    pub fn start(&self, number: usize) -> Option<usize> {
        self.starts.get(number.checked_sub(1)?).copied()
    }
}
