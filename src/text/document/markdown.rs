//! Markdown, through pulldown-cmark.

use std::borrow::Cow;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use regex::{Captures, regex};

use super::commonmark::{self, Rewritten};
use super::excerpt::Excerpt;
use super::lines::Line;
use super::outline::{BlockKind, Outline};
use super::recognize::{Strength, strength};
use super::{html, plain, prompt};
use crate::{Error, Result, limits};

/// A fence right below `<summary>` is HTML to CommonMark, yet people type it. With those tags
/// masked, at the same length, it interrupts a paragraph instead.
fn with_fences_freed(source: &str) -> Cow<'_, str> {
    let tags_above_fence = regex!(r"(?im)(?:^[ \t]*</?(?:details|summary)\b.*\n){1,4}[ \t]*```");
    tags_above_fence.replace_all(source, |found: &Captures<'_>| found[0].replace('<', "("))
}

pub(super) fn read(source: &str) -> Result<Outline> {
    let rewritten = commonmark::rewrite(source);
    let mut outline = read_commonmark(&rewritten)?;
    outline.trace(&rewritten.text);
    outline.tabs = rewritten.tabs;
    Ok(outline)
}

fn read_commonmark(rewritten: &Rewritten) -> Result<Outline> {
    let source = rewritten.text.text();
    let mut table_end = 0;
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
                // People indent fences further than CommonMark allows.
                if kind == CodeBlockKind::Indented && content.text().starts_with("```") {
                    plain::read_fences(source, range, &mut outline);
                } else {
                    outline.block(BlockKind::Code, info, content);
                }
            }
            Event::Start(Tag::Table(_)) => table_end = range.end,
            Event::Start(Tag::Paragraph) => {
                if let Some(lines) = outdented_block(rewritten, range.clone()) {
                    outline.line_block(BlockKind::Loose, "", &lines);
                }
                outline.paragraph(range);
            }
            Event::Start(Tag::TableRow) => outline.paragraph(range),
            // A tight list has no paragraphs.
            Event::Start(Tag::Item) => outline.paragraph(first_line(source, range)),
            Event::Code(_) => {
                let span = &source[range.clone()];
                let ticks = span.len() - span.trim_start_matches('`').len();
                let code = range.start + ticks..range.end - ticks;
                if range.start < table_end {
                    outline.inline_in_table(source, code);
                } else {
                    outline.inline(source, code);
                }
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

/// A paragraph in a container, which the indentation there makes look like code to its author.
fn outdented_block(rewritten: &Rewritten, paragraph: Range<usize>) -> Option<Vec<Line<'_>>> {
    let start = rewritten.text.source_of(paragraph.clone()).start;
    let after = rewritten
        .outdented
        .partition_point(|line| line.start <= start);
    rewritten.outdented[..after]
        .last()
        .filter(|line| line.contains(&start))?;
    let source = &rewritten.text.text()[..paragraph.end];
    let lines = Vec::from_iter(Line::from(source, paragraph.start).map(Line::unquoted));
    let is_command = |line: &Line<'_>| {
        prompt::length(line.text).is_some() || strength(line.text) >= Strength::Possible
    };
    lines.first().is_some_and(is_command).then_some(lines)
}

/// Commands that their author indented as code, though too little for CommonMark: under a list
/// item, or with no blank line above. They begin at `start`, and follow a colon or stand in a quote.
fn underindented_block(source: &str, start: usize) -> Option<Vec<Line<'_>>> {
    let above = source[..start].trim_end_matches([' ', '\t', '>']);
    if !above.ends_with('\n') {
        return None;
    }
    let is_quoted = source[above.len()..start].contains('>');
    let mut lines = Line::from(source, above.len())
        .map_while(|line| match is_quoted {
            true => line.content().starts_with('>').then(|| line.unquoted()),
            false => Some(line),
        })
        .peekable();
    let first = *lines.peek()?;
    let is_introduced = above
        .trim_end_matches([' ', '\t', '\r', '\n', '>'])
        .ends_with(':');
    let is_command = (is_introduced || is_quoted)
        && (first.indent() >= 4 && strength(first.content()) >= Strength::Likely
            || first.content().starts_with("$ "));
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
