//! Plain text, with the code markup of AsciiDoc and Org and the fences people use everywhere.

use std::ops::Range;

use regex::regex;

use super::lines::Line;
use super::outline::{BlockKind, Outline};

pub(super) fn read(source: &str) -> Outline {
    let lines: Vec<Line<'_>> = Line::from(source, 0).collect();
    let mut reader = Reader::new(source, &lines);
    let mut at = 0;
    while at < lines.len() {
        at = reader
            .marked_heading(at)
            .or_else(|| reader.listing(at))
            .unwrap_or_else(|| reader.prose(at, |_| false));
    }
    reader.outline
}

/// Adds the fenced blocks in a part of `source`.
pub(super) fn read_fences(source: &str, range: Range<usize>, outline: &mut Outline) {
    let lines: Vec<Line<'_>> = Line::from(&source[..range.end], range.start).collect();
    let mut reader = Reader::new(source, &lines);
    std::mem::swap(&mut reader.outline, outline);
    let mut at = 0;
    while at < lines.len() {
        at = reader.fence(at).unwrap_or(at + 1);
    }
    *outline = reader.outline;
}

/// The parts of reading by lines that reStructuredText shares. Each returns the next unread line.
pub(super) struct Reader<'a> {
    source: &'a str,
    lines: &'a [Line<'a>],
    pub outline: Outline,
    /// Underline styles in order of first use, which is their rank.
    styles: Vec<(char, bool)>,
}

fn rule_character(line: Line<'_>) -> Option<char> {
    let first = line
        .text
        .chars()
        .next()
        .filter(|first| "=-~^\"'*+#_.`".contains(*first))?;
    (line.content().len() >= 3 && line.content().chars().all(|c| c == first)).then_some(first)
}

fn opens_fence(line: Line<'_>) -> bool {
    line.content()
        .strip_prefix("```")
        .is_some_and(|rest| !rest.contains('`'))
}

fn opens_org_block(line: Line<'_>) -> bool {
    line.content()
        .get(..8)
        .is_some_and(|start| start.eq_ignore_ascii_case("#+begin_"))
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a str, lines: &'a [Line<'a>]) -> Self {
        Self {
            source,
            lines,
            outline: Outline::default(),
            styles: Vec::new(),
        }
    }

    fn delimited(&mut self, opening: usize, info: &str, closes: impl Fn(&str) -> bool) -> usize {
        let body = &self.lines[opening + 1..];
        let length = body
            .iter()
            .position(|line| closes(line.content()))
            .unwrap_or(body.len());
        self.outline
            .line_block(BlockKind::Code, info, &body[..length]);
        opening + length + 2
    }

    fn fence(&mut self, at: usize) -> Option<usize> {
        let line = self.lines[at];
        opens_fence(line)
            .then(|| self.delimited(at, &line.content()[3..], |line| line.starts_with("```")))
    }

    fn listing(&mut self, at: usize) -> Option<usize> {
        let line = self.lines[at].content();
        if opens_org_block(self.lines[at]) {
            let info = line.split_whitespace().nth(1).unwrap_or("");
            return Some(
                self.delimited(at, info, |line| line.to_lowercase().starts_with("#+end_")),
            );
        }
        let is_delimiter = |line: &str| line == "----" || line == "....";
        let next = self.lines.get(at + 1).map_or("", |line| line.content());
        if line.starts_with('[') && is_delimiter(next) {
            return Some(self.delimited(
                at + 1,
                line.split(',').nth(1).unwrap_or(""),
                is_delimiter,
            ));
        }
        (is_delimiter(line) && !next.is_empty()).then(|| self.delimited(at, "", is_delimiter))
    }

    /// `== Title`, `## Title`, `** Title`, or a line of its own in capitals.
    fn marked_heading(&mut self, at: usize) -> Option<usize> {
        let line = self.lines[at].text;
        let alone = self
            .lines
            .get(at + 1)
            .is_none_or(|next| next.is_blank() || opens_org_block(*next));
        let (marks, title) = line.split_once(' ').unwrap_or((line, ""));
        let is_marked = ["=", "#", "*"]
            .iter()
            .any(|mark| marks.trim_matches(|c| mark.contains(c)).is_empty());
        if alone
            && is_marked
            && (1..=6).contains(&marks.len())
            && title.starts_with(char::is_alphanumeric)
        {
            self.outline.heading(marks.len(), title);
        } else if alone
            && line.starts_with(char::is_uppercase)
            && !line.contains(|c: char| c.is_lowercase() || c == '=')
        {
            self.outline.heading(1, line);
        } else {
            return None;
        }
        Some(at + 1)
    }

    fn underlined_heading(&mut self, at: usize) -> Option<usize> {
        let overlined = rule_character(self.lines[at]).is_some();
        let title_at = at + usize::from(overlined);
        let title = self.lines.get(title_at).filter(|title| !title.is_blank())?;
        let style = (rule_character(*self.lines.get(title_at + 1)?)?, overlined);
        if self.lines[title_at + 1].content() == "```" && title.content().len() > 3 {
            return None;
        }
        let level = self
            .styles
            .iter()
            .position(|known| *known == style)
            .unwrap_or_else(|| {
                self.styles.push(style);
                self.styles.len() - 1
            });
        self.outline.heading(level + 1, title.text);
        Some(title_at + 2)
    }

    /// Reads a heading, a fence, or a paragraph up to a blank line or one that `ends` it.
    pub fn prose(&mut self, at: usize, ends: impl Fn(usize) -> bool) -> usize {
        let code_span = regex!(
            r"``([^`]+)``|`([^`]+)[`'](?:[^_\w`]|$)|(?:^|\s)[=~]([a-z.][^=~\n]+)[=~]|\b(?i:run|type) +['\x22]([^'\x22\n]+)['\x22]|(?m:^ *\d+[.)] +([a-z.][^`\r\n]*[^.:`\s]) *\r?$)"
        );
        if self.lines[at].is_blank() {
            return at + 1;
        }
        if let Some(next) = self.underlined_heading(at).or_else(|| self.fence(at)) {
            return next;
        }
        let goes_on = |next: &usize| {
            let line = self.lines[*next];
            let introduced = self.lines[next - 1].content().ends_with(':');
            !(line.is_blank()
                || opens_fence(line)
                || opens_org_block(line)
                || line.text.starts_with("[source")
                || introduced
                || ends(*next))
        };
        let end = at + 1 + (at + 1..self.lines.len()).take_while(goes_on).count();
        let range = self.lines[at].start..self.lines[end - 1].end();
        let text = &self.source[range.clone()];
        let is_sentence = !text.trim_start().starts_with(['$', '%', '>', '.'])
            && super::recognize::strength(text.trim_start().lines().next().unwrap_or(""))
                == super::recognize::Strength::None;
        self.outline
            .line_block(BlockKind::Loose, "", &self.lines[at..end]);
        if is_sentence {
            self.outline.paragraph(range.clone());
            for span in code_span.captures_iter(text) {
                if let Some(code) = span.iter().skip(1).flatten().next() {
                    self.outline.inline(
                        self.source,
                        range.start + code.start()..range.start + code.end(),
                    );
                }
            }
        }
        end
    }
}
