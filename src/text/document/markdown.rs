//! Markdown, through pulldown-cmark.

use std::borrow::Cow;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use regex::{Captures, regex};

use super::excerpt::Excerpt;
use super::lines::Line;
use super::outline::{BlockKind, Outline};
use super::recognize::{Strength, strength};
use super::{html, plain};
use crate::{Error, Result, limits};

/// A fence right below `<summary>` is HTML to CommonMark, yet people type it. With those tags
/// masked, at the same length, it interrupts a paragraph instead.
fn with_fences_freed(source: &str) -> Cow<'_, str> {
    let tags_above_fence = regex!(r"(?im)(?:^[ \t]*</?(?:details|summary)\b.*\n){1,4}[ \t]*```");
    tags_above_fence.replace_all(source, |found: &Captures<'_>| found[0].replace('<', "("))
}

pub(super) fn read(source: &str) -> Result<Outline> {
    let mut outline = Outline::default();
    let masked = with_fences_freed(source);
    let mut events = Parser::new_ext(&masked, Options::ENABLE_TABLES).into_offset_iter();
    let mut depth = 0_usize;
    let mut html = html::Reader::default();
    while let Some((event, range)) = events.next() {
        match event {
            Event::Start(Tag::BlockQuote(_) | Tag::List(_)) => depth += 1,
            Event::End(TagEnd::BlockQuote(_) | TagEnd::List(_)) => depth -= 1,
            _ if range.end <= html.read_to => {}
            Event::Start(Tag::Heading { level, .. }) => {
                let mut title = String::new();
                for (event, _) in events.by_ref() {
                    match event {
                        Event::Text(text) | Event::Code(text) => title.push_str(&text),
                        Event::End(TagEnd::Heading(_)) => break,
                        _ => {}
                    }
                }
                outline.heading(level as usize, &title);
            }
            Event::Start(Tag::CodeBlock(kind)) => {
                let mut content = Excerpt::default();
                while let Some((Event::Text(text), range)) = events.next() {
                    // Unless a tab or a line end was rewritten, the text is the source's, unmasked.
                    content.push(
                        if *text == masked[range.clone()] {
                            &source[range.clone()]
                        } else {
                            &text
                        },
                        range,
                    );
                }
                let info = match &kind {
                    CodeBlockKind::Fenced(info) => info,
                    CodeBlockKind::Indented => "",
                };
                // MkDocs indents fences under its notes and tabs.
                if kind == CodeBlockKind::Indented && content.text().starts_with("```") {
                    plain::read_fences(source, range, &mut outline);
                } else {
                    outline.block(BlockKind::Code, info, content);
                }
            }
            Event::Start(Tag::Paragraph | Tag::TableRow) => outline.paragraph(range),
            // A tight list has no paragraphs.
            Event::Start(Tag::Item) => outline.paragraph(first_line(source, range)),
            Event::Code(_) => {
                let span = &source[range.clone()];
                let ticks = span.len() - span.trim_start_matches('`').len();
                outline.inline(source, range.start + ticks..range.end - ticks);
            }
            Event::Start(Tag::HtmlBlock)
                if !source[range.clone()].trim_start().starts_with("<!--") =>
            {
                // People type fences right below other tags too.
                if source[range.clone()].contains("```") {
                    plain::read_fences(source, range, &mut outline);
                } else {
                    html.read(source, range, &mut outline);
                }
            }
            Event::Text(_) => {
                if let Some(lines) = underindented_block(source, range.start) {
                    html.read_to = lines.last().map_or(0, |line| line.end());
                    outline.line_block(BlockKind::Loose, "", &lines);
                }
            }
            Event::InlineHtml(_) => html.read(source, range, &mut outline),
            _ => {}
        }
        if depth > limits::NESTING {
            return Err(Error::Input(format!(
                "quotes and lists nest more than {} deep; flatten them",
                limits::NESTING
            )));
        }
    }
    Ok(outline)
}

/// Commands that their author indented as code, though too little for CommonMark: under a list
/// item, or with no blank line above. They begin at `start` and follow a colon.
fn underindented_block(source: &str, start: usize) -> Option<Vec<Line<'_>>> {
    let above = source[..start].trim_end_matches([' ', '\t']);
    if !above.ends_with('\n') || !above.trim_end().ends_with(':') {
        return None;
    }
    let mut lines = Line::from(source, above.len()).peekable();
    let first = *lines.peek()?;
    let is_command = first.indent() >= 4 && strength(first.content()) >= Strength::Likely
        || first.content().starts_with("$ ");
    is_command.then(|| {
        lines
            .take_while(|line| {
                !line.is_blank()
                    && line.indent() >= first.indent()
                    && !line.content().starts_with("```")
            })
            .collect()
    })
}

fn first_line(source: &str, range: Range<usize>) -> Range<usize> {
    range.start
        ..source[range.clone()]
            .find('\n')
            .map_or(range.end, |length| range.start + length)
}
