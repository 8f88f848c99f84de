//! AsciiDoc's blocks, steps, tabs and comments.

use std::collections::HashMap;

use regex::regex;

use super::lines::Line;
use super::outline::BlockKind;
use super::plain::Reader;
use super::prompt;
use super::recognize::{Strength, strength};

/// Whether a text has markup that only AsciiDoc has.
pub(super) fn is_asciidoc(source: &str) -> bool {
    regex!(r"(?mR)^(?:={1,5} \w(?:.*[^=\s])?\s*$|.* <1>$|\[(?:source|tabs|listing|literal|comment|,)|\+$|////$|\. [A-Z][a-z]|<1> )")
        .is_match(source)
}

/// What the lines between two delimiters are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Body {
    Code,
    Hidden,
    /// Ordinary content.
    Blocks,
}

fn delimited(line: Line<'_>) -> Option<Body> {
    let text = line.content();
    let first = text.chars().next()?;
    match first {
        _ if text == "--" => Some(Body::Blocks),
        _ if text.len() < 4 || !text.chars().all(|c| c == first) => None,
        '-' | '.' => Some(Body::Code),
        '/' => Some(Body::Hidden),
        '=' | '*' | '_' => Some(Body::Blocks),
        _ => None,
    }
}

/// What stands between the brackets of `[source,sh]`.
fn attributes(line: Line<'_>) -> Option<&str> {
    let inside = line.content().strip_prefix('[')?.strip_suffix(']')?;
    (!inside.starts_with(' ') && !inside.contains("] ")).then_some(inside)
}

/// Whether a line is `. Step`, and not the shell's `. ./file`.
pub(super) fn is_step(line: Line<'_>) -> bool {
    regex!(r"^\s*\.{1,5} +(?:[^\s./$~][^\s/]*\s+\S|[A-Z`*_])").is_match(line.text)
}

fn is_item(line: Line<'_>) -> bool {
    is_step(line) || regex!(r"^\s*(?:\*{1,5}|-|\d+\.|<\d+>) +\S").is_match(line.text)
}

fn without_callouts(line: Line<'_>) -> Line<'_> {
    let callouts = regex!(r"(?:\s+(?://|;;))?(?:\s*<(?:\d+|\.|!--\d+--)>)+\s*$").find(line.text);
    let text = &line.text[..callouts.map_or(line.text.len(), |found| found.start())];
    Line { text, ..line }
}

fn code(reader: &mut Reader<'_>, language: &str, lines: &[Line<'_>]) {
    let lines = Vec::from_iter(lines.iter().copied().map(without_callouts));
    reader.outline.line_block(BlockKind::Code, language, &lines);
}

/// Whether a line ends the paragraph above it.
pub(super) fn interrupts(line: Line<'_>) -> bool {
    line.content() == "+"
        || line.text.starts_with("//")
        || line.text.ends_with("::")
        || delimited(line).is_some()
        || attributes(line).is_some()
        || is_item(line)
}

/// What earlier lines say about later ones.
#[derive(Default)]
pub(super) struct State<'a> {
    /// The first attribute of the coming block, such as `source`.
    style: Option<&'a str>,
    language: Option<&'a str>,
    default_language: &'a str,
    /// The delimiter of each open set of tabs, and whether one of its tabs is open.
    tab_sets: Vec<(&'a str, bool)>,
    /// The last line that has each delimiter.
    last: HashMap<&'a str, usize>,
}

impl<'a> State<'a> {
    pub fn new(lines: &[Line<'a>]) -> Self {
        let delimiters = lines
            .iter()
            .enumerate()
            .filter(|(_, line)| delimited(**line).is_some());
        Self {
            last: delimiters.map(|(at, line)| (line.content(), at)).collect(),
            ..Self::default()
        }
    }

    /// Reads what begins at a line, if it is AsciiDoc's, and returns the next unread line.
    pub fn read(&mut self, reader: &mut Reader<'a>, at: usize) -> Option<usize> {
        let line = reader.lines[at];
        if line.is_blank() || self.preamble(reader, at) {
            return Some(at + 1);
        }
        let (style, language) = (self.style.take(), self.language.take());
        let language = language.unwrap_or(self.default_language);
        let styled = match style {
            Some("source" | "listing" | "literal") => Some(Body::Code),
            Some("comment") => Some(Body::Hidden),
            _ => None,
        };
        let (body, next) = match (styled, delimited(line)) {
            (None, None) => return self.unstyled(reader, at),
            (None, Some(Body::Blocks)) => {
                self.follow_tab_sets(reader, line, style == Some("tabs"));
                return Some(at + 1);
            }
            (_, Some(_)) => {
                // Else it is a rule.
                self.last
                    .get(line.content())
                    .filter(|last| **last > at || line.content().len() == 4)?;
                let below = &reader.lines[at + 1..];
                let length = below
                    .iter()
                    .take_while(|next| next.content() != line.content())
                    .count();
                (&below[..length], at + length + 2)
            }
            (Some(_), None) if line.text.starts_with("```") => return None,
            (Some(_), None) => {
                let body = paragraph(&reader.lines[at..]);
                (body, at + body.len())
            }
        };
        if styled != Some(Body::Hidden) && delimited(line) != Some(Body::Hidden) {
            code(reader, language, body);
        }
        Some(next)
    }

    /// Reads a line that only says something about the coming block, or nothing.
    fn preamble(&mut self, reader: &mut Reader<'a>, at: usize) -> bool {
        let line = reader.lines[at];
        if let Some(list) = attributes(line) {
            let mut parts = list.split(',').map(str::trim);
            let style = parts
                .next()
                .and_then(|first| first.split(['%', '#', '.']).next());
            let second = parts
                .next()
                .map(|part| part.trim_start_matches("language="));
            let language = second.filter(|part| !part.contains('='));
            match style {
                Some("" | "source") if language.is_some() => {
                    (self.style, self.language) = (Some("source"), language);
                }
                Some("source" | "listing" | "literal" | "comment" | "tabs") => self.style = style,
                _ => {}
            }
            return true;
        }
        if let Some(language) = line.text.strip_prefix(":source-language:") {
            self.default_language = language;
        }
        let is_above_block =
            |next: &Line<'_>| delimited(*next).is_some() || attributes(*next).is_some();
        let is_title = regex!(r"^\.[^\s./]").is_match(line.text)
            && (line.text[1..].starts_with(char::is_uppercase)
                || reader.lines.get(at + 1).is_some_and(is_above_block));
        if is_title {
            reader.sentence(line.start + 1..line.end());
        }
        is_title
            || line.content() == "+"
            || line.text.starts_with("//") && delimited(line).is_none()
            || regex!(r"^:[\w!-]+:(?: |$)").is_match(line.text)
    }

    fn follow_tab_sets(&mut self, reader: &mut Reader<'a>, line: Line<'a>, opens: bool) {
        if opens {
            self.tab_sets.push((line.content(), false));
        } else if let Some((_, true)) = self.tab_sets.pop_if(|set| set.0 == line.content()) {
            reader.outline.tabs.close(line.start);
        }
    }

    /// A heading, a tab's label, an item of a list or a literal paragraph.
    fn unstyled(&mut self, reader: &mut Reader<'a>, at: usize) -> Option<usize> {
        let line = reader.lines[at];
        if let Some(found) = regex!(r"^(={1,6}) +(\S.*)").captures(line.text) {
            reader.outline.heading(found[1].len(), &found[2]);
            return Some(at + 1);
        }
        if let Some((_, is_open)) = self.tab_sets.last_mut()
            && let Some(label) = regex!(r"^(\S.*?)::(?: |$)").captures(line.text)
        {
            if std::mem::replace(is_open, true) {
                reader.outline.tabs.close(line.start);
            }
            reader.outline.tabs.open(line.start, &label[1]);
        }
        let below = reader
            .lines
            .get(at + 1)
            .filter(|next| delimited(**next).is_some());
        // A delimiter as long as the text above it is an underline.
        let is_above_block = below.is_some_and(|next| {
            next.content()
                .len()
                .abs_diff(line.content().chars().count())
                > 1
                || line.content().ends_with([':', '.'])
        });
        let is_command =
            prompt::length(line.text).is_some() || strength(line.text) >= Strength::Possible;
        if line.indent() > 0 && is_command && !is_item(line) {
            let body = paragraph(&reader.lines[at..]);
            code(reader, "", body);
            return Some(at + body.len());
        }
        (is_item(line) || is_above_block).then(|| reader.paragraph(at, interrupts))
    }
}

/// The first line, and those up to a blank one or the end of what they stand in.
fn paragraph<'a>(lines: &'a [Line<'a>]) -> &'a [Line<'a>] {
    let goes_on = |line: &&Line<'_>| {
        !(line.is_blank()
            || line.text == "+"
            || delimited(**line).is_some()
            || line.indent() == 0 && is_item(**line))
    };
    &lines[..1 + lines[1..].iter().take_while(goes_on).count()]
}
