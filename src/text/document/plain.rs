//! Plain text with the fences people use everywhere, on which AsciiDoc and Org build.

use std::ops::Range;

use regex::regex;

use super::lines::Line;
use super::outline::{BlockKind, Outline};
use super::recognize::{Strength, strength};
use super::{asciidoc, org};

pub(super) fn read(source: &str) -> Outline {
    let lines: Vec<Line<'_>> = Line::from(source, 0).collect();
    let mut reader = Reader::new(source, &lines);
    let mut asciidoc = asciidoc::is_asciidoc(source).then(|| asciidoc::State::new(&lines));
    let is_org = org::is_org(source) && (asciidoc.is_none() || source.contains("#+"));
    asciidoc.take_if(|_| is_org);
    let interrupts = match asciidoc {
        Some(_) => asciidoc::interrupts,
        None if is_org => org::interrupts,
        None => |_: Line<'_>| false,
    };
    let mut at = 0;
    while at < lines.len() {
        let marked_up = match &mut asciidoc {
            Some(state) => state.read(&mut reader, at),
            None if is_org => org::read(&mut reader, at),
            None => None,
        };
        at = marked_up
            .or_else(|| reader.marked_heading(at))
            .or_else(|| reader.listing(at))
            .unwrap_or_else(|| reader.prose(at, interrupts));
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

/// The parts of reading by lines that the markups share. Each returns the next unread line.
pub(super) struct Reader<'a> {
    source: &'a str,
    pub lines: &'a [Line<'a>],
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

/// Tildes alone would be an underline.
fn opens_fence(line: Line<'_>) -> bool {
    regex!(r"^(?:```[^`]*|~~~+ ?[a-z][\w-]*)$").is_match(line.content())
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
        let (mark, info) = line.content().split_at_checked(3)?;
        opens_fence(line).then(|| self.delimited(at, info, |line| line.starts_with(mark)))
    }

    /// AsciiDoc's listing, in a text that has no other sign of AsciiDoc.
    fn listing(&mut self, at: usize) -> Option<usize> {
        let is_delimiter = |line: &str| line == "----" || line == "....";
        let has_body = self.lines.get(at + 1).is_some_and(|next| !next.is_blank());
        (is_delimiter(self.lines[at].content()) && has_body)
            .then(|| self.delimited(at, "", is_delimiter))
    }

    /// `== Title`, `## Title`, `** Title`, or a line of its own in capitals.
    fn marked_heading(&mut self, at: usize) -> Option<usize> {
        let line = self.lines[at].text;
        let alone = self.lines.get(at + 1).is_none_or(|next| next.is_blank());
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
    pub fn prose(&mut self, at: usize, ends: impl Fn(Line<'_>) -> bool) -> usize {
        if self.lines[at].is_blank() {
            return at + 1;
        }
        self.underlined_heading(at)
            .or_else(|| self.fence(at))
            .unwrap_or_else(|| self.paragraph(at, ends))
    }

    pub fn paragraph(&mut self, at: usize, ends: impl Fn(Line<'_>) -> bool) -> usize {
        let goes_on = |next: &usize| {
            let line = self.lines[*next];
            let introduced = self.lines[next - 1].content().ends_with(':');
            !(line.is_blank() || opens_fence(line) || introduced || ends(line))
        };
        let end = at + 1 + (at + 1..self.lines.len()).take_while(goes_on).count();
        let first = self.lines[at];
        let is_step = asciidoc::is_step(first) && ends(first);
        let is_sentence = !first.content().starts_with(['$', '%', '>', '.'])
            && strength(first.content()) == Strength::None;
        self.outline.line_block(
            BlockKind::Loose,
            "",
            &self.lines[at + usize::from(is_step)..end],
        );
        if is_step || is_sentence {
            self.sentence(first.start..self.lines[end - 1].end());
        }
        end
    }

    /// Adds prose and the code spans in it.
    pub fn sentence(&mut self, range: Range<usize>) {
        let code_span = regex!(
            r"``([^`]+)``|`\+([^`]+)\+`|`([^`]+)[`'](?:[^_\w`]|$)|(?:^|\s)[=~]([a-z.][^=~\n]+)[=~]|\b(?i:run|type) +['\x22]([^'\x22\n]+)['\x22]|(?m:^ *\d+[.)] +([a-z.][^`\r\n]*[^.:`\s]) *\r?$)"
        );
        self.outline.paragraph(range.clone());
        for span in code_span.captures_iter(&self.source[range.clone()]) {
            if let Some(code) = span.iter().skip(1).flatten().next() {
                let code = range.start + code.start()..range.start + code.end();
                self.outline.inline(self.source, code);
            }
        }
    }
}
