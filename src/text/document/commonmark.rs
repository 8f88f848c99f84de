//! Extended Markdown into CommonMark: containers are unwrapped and comments taken out.

use std::collections::HashMap;
use std::ops::Range;

use regex::regex;

use super::excerpt::Excerpt;
use super::extension::{self, COMMENT_ENDS, End, Mark, Opening};
use super::lines::Line;
use super::tabs::Tabs;
use crate::limits;

/// How far CommonMark indents code, and MkDocs the body of a container.
const INDENT: usize = 4;
/// Stands for colons around code, and is longer than any fence in that code.
const LONG_FENCE: &str = "~~~~~~~~~~~~";
/// How many lines the attributes of a tag may take.
const TAG_LINES: usize = 30;

#[derive(Default)]
pub(super) struct Rewritten {
    /// What was added to it has no bytes in the source.
    pub text: Excerpt,
    pub tabs: Tabs,
    /// The source's lines that lost enough indentation to have been code.
    pub outdented: Vec<Range<usize>>,
}

struct Container<'a> {
    end: End<'a>,
    /// The columns before its opening, which belong to lists and quotes and so stay.
    margin: usize,
    is_quoted: bool,
    /// The columns that its body is indented by, once a line has shown them.
    indent: Option<usize>,
    is_tab: bool,
    was_in_list: bool,
}

struct Fence<'a> {
    mark: Mark<'a>,
    /// The columns before its opening.
    margin: usize,
    is_quoted: bool,
    is_tab: bool,
}

/// What the line above was, outside fences.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Above {
    #[default]
    Blank,
    IndentedCode,
    Text,
}

#[derive(Default)]
struct Rewriter<'a> {
    source: &'a str,
    done: Rewritten,
    containers: Vec<Container<'a>>,
    fence: Option<Fence<'a>>,
    above: Above,
    is_in_list: bool,
    /// The end of the last `pre` element, in which nothing is markup.
    verbatim_to: usize,
    /// Where each closing mark stands last, so that none is looked for in vain.
    last: HashMap<&'a str, usize>,
}

/// A line that is being rewritten.
struct Parts<'a> {
    /// The margin that stays, in pieces.
    kept: Vec<Range<usize>>,
    /// The line from where the margins of its containers end.
    rest: Line<'a>,
    /// Where the next line begins.
    next: usize,
}

pub(super) fn rewrite(source: &str) -> Rewritten {
    let mut rewriter = Rewriter {
        source,
        last: last_closings(source),
        ..Rewriter::default()
    };
    let mut at = extension::front_matter(source);
    while let Some(line) = Line::from(source, at).next() {
        at = rewriter.line(line);
    }
    rewriter.done
}

fn last_closings(source: &str) -> HashMap<&str, usize> {
    let tags = regex!(r"</[A-Z]|\{\{[<%] */|\{% *end")
        .find_iter(source)
        .filter_map(|found| {
            Some((
                extension::closing_tag(&source[found.start()..])?.0,
                found.start(),
            ))
        });
    let marks = COMMENT_ENDS.into_iter().chain(["</pre>"]);
    tags.chain(marks.filter_map(|mark| Some((mark, source.rfind(mark)?))))
        .collect()
}

/// The bytes and columns of the margin that `text` begins with, up to `most` columns.
fn margin(text: &str, most: usize, is_quoted: bool) -> (usize, usize) {
    let (mut bytes, mut columns) = (0, 0);
    for byte in text.bytes() {
        match byte {
            _ if columns >= most => break,
            b'\t' => columns += INDENT - columns % INDENT,
            b' ' => columns += 1,
            b'>' if is_quoted => columns += 1,
            _ => break,
        }
        bytes += 1;
    }
    (bytes, columns)
}

impl<'a> Rewriter<'a> {
    fn copy(&mut self, range: Range<usize>) {
        self.done.text.copy(self.source, range);
    }

    fn add(&mut self, text: &str, at: usize) {
        self.done.text.push(text, at..at);
    }

    fn after_line(&self, offset: usize) -> usize {
        let rest = &self.source[offset..];
        offset + rest.find('\n').map_or(rest.len(), |at| at + 1)
    }

    /// Where the first `mark` from `offset` on ends.
    fn end_of(&self, mark: &str, offset: usize) -> Option<usize> {
        self.last.get(mark).filter(|last| **last >= offset)?;
        Some(offset + self.source[offset..].find(mark)? + mark.len())
    }

    fn close_fence(&mut self, at: usize) {
        if self.fence.take().is_some_and(|fence| fence.is_tab) {
            self.done.tabs.close(at);
        }
    }

    /// Closes all containers but the outermost `depth`.
    fn close(&mut self, depth: usize, at: usize) {
        self.close_fence(at);
        for container in self.containers.drain(depth..).rev() {
            self.is_in_list = container.was_in_list;
            if container.is_tab {
                self.done.tabs.close(at);
            }
        }
    }

    /// Takes the containers' indentation off a line, and closes those that it lies outside of.
    fn outdent(&mut self, line: Line<'a>) -> Parts<'a> {
        let (mut kept, mut rest, mut lost) = (Vec::new(), line, 0);
        let is_blank = line.text.trim_matches([' ', '\t', '>']).is_empty();
        for depth in 0..self.containers.len() {
            let container = &mut self.containers[depth];
            let body = rest.after(margin(rest.text, container.margin, container.is_quoted).0);
            let (bytes, columns) = margin(body.text, container.indent.unwrap_or(INDENT), false);
            if !is_blank && container.end == End::Outdent && columns == 0 {
                self.close(depth, line.start);
                break;
            }
            if !is_blank
                && self.fence.is_none()
                && (container.indent.is_none() || container.end != End::Outdent)
            {
                container.indent = Some(columns);
            }
            kept.push(rest.start..body.start);
            (rest, lost) = (body.after(bytes), lost + columns);
        }
        if lost >= INDENT {
            self.done.outdented.push(line.start..line.end());
        }
        let next = self.after_line(line.end());
        Parts { kept, rest, next }
    }

    /// Copies a line up to `end`.
    fn keep(&mut self, parts: &Parts<'a>, end: usize) -> usize {
        for range in &parts.kept {
            self.copy(range.clone());
        }
        self.copy(parts.rest.start..end);
        end
    }

    /// Puts `text` in the place of a line's `content`.
    fn replace(&mut self, parts: &Parts<'a>, content: Line<'a>, text: &str) {
        self.keep(parts, content.start);
        self.add(text, content.start);
        self.add("\n", content.start);
    }

    /// Puts a rule in the place of a line's `content`. It ends a paragraph or list, and says nothing.
    fn divide(&mut self, parts: &Parts<'a>, content: Line<'a>) {
        self.replace(parts, content, "___");
        self.above = Above::Blank;
    }

    /// Rewrites a line and any that belong to it, and returns where the next begins.
    fn line(&mut self, line: Line<'a>) -> usize {
        let parts = self.outdent(line);
        let rest = parts.rest;
        if line.start < self.verbatim_to {
            return self.keep(&parts, parts.next);
        }
        if self.fenced(&parts) {
            return parts.next;
        }
        let (bytes, columns) = margin(rest.text, usize::MAX, true);
        let bullet = regex!(r"^(?:[-*+]|\d{1,9}[.)])[ \t]+").find(&rest.text[bytes..]);
        let content = rest.after(bytes + bullet.map_or(0, |bullet| bullet.end()));
        if content.is_blank() {
            self.above = Above::Blank;
            return self.keep(&parts, parts.next);
        }
        self.is_in_list &= columns > 0 || self.above == Above::Text;
        if margin(rest.text, INDENT, false).1 >= INDENT
            && !self.is_in_list
            && self.above != Above::Text
        {
            self.above = Above::IndentedCode;
            return self.keep(&parts, parts.next);
        }
        self.is_in_list |= bullet.is_some();
        let may_be_script = columns == 0 && self.above != Above::Text;
        self.above = Above::Text;
        if may_be_script && extension::is_script(rest.text) {
            let script = Line::from(self.source, rest.start)
                .take_while(|line| !line.is_blank() && !line.text.starts_with(['<', '`']));
            return self.after_line(script.last().unwrap_or(rest).end());
        }
        if columns == 0 && extension::is_comment_line(rest.text) {
            self.divide(&parts, rest);
            return parts.next;
        }
        let column = columns + bullet.map_or(0, |bullet| bullet.len());
        self.closing(&parts, content)
            .or_else(|| self.opening(&parts, content, column))
            .unwrap_or_else(|| self.text(&parts))
    }

    /// Writes a line if it belongs to an open fence, and says whether it does.
    fn fenced(&mut self, parts: &Parts<'a>) -> bool {
        let Some(fence) = &self.fence else {
            return false;
        };
        let (bytes, columns) = margin(parts.rest.text, usize::MAX, fence.is_quoted);
        let (mark, content) = (fence.mark, parts.rest.after(bytes));
        let left_quote = fence.is_quoted
            && !self.source[..content.start]
                .trim_end_matches([' ', '\t'])
                .ends_with('>');
        if left_quote {
            self.close_fence(parts.rest.start);
            return false;
        }
        let closes = columns < fence.margin + INDENT && mark.is_closed_by(content.text);
        if closes {
            self.close_fence(parts.rest.start);
            self.above = Above::Blank;
        }
        if closes && !mark.is_fence() {
            self.replace(parts, content, LONG_FENCE);
        } else {
            self.keep(parts, parts.next);
        }
        true
    }

    fn closing(&mut self, parts: &Parts<'a>, content: Line<'a>) -> Option<usize> {
        let text = content.content();
        let tag = extension::closing_tag(text).filter(|(_, length)| {
            *length == text.len() || extension::closing_tag(text[*length..].trim_start()).is_some()
        });
        // Of `</TabItem></Tabs>`, the last closes both.
        let tag = tag.and_then(|first| {
            text.rfind("</")
                .map_or(Some(first), |at| extension::closing_tag(&text[at..]))
        });
        let depth = self
            .containers
            .iter()
            .rposition(|container| match container.end {
                End::Outdent => false,
                End::Mark(mark) => mark.is_closed_by(text),
                End::Tag(name) => tag.is_some_and(|tag| tag.0 == name),
            })?;
        self.divide(parts, content);
        self.close(depth, content.start);
        Some(parts.next)
    }

    /// `content`, or all the lines of the tag that it begins, if that is ever closed.
    fn whole_opening(&self, content: Line<'a>) -> Option<Range<usize>> {
        let Some(name) = extension::tag_name(content.text) else {
            return Some(content.start..content.end());
        };
        self.last.get(name).filter(|last| **last > content.start)?;
        let ends = |line: &Line<'_>| line.text.contains('>') || line.text.contains("%}");
        let lines = Line::from(self.source, content.start).take(TAG_LINES);
        let last = lines.take_while(|line| !line.is_blank()).find(ends)?;
        Some(content.start..last.end())
    }

    fn opening(&mut self, parts: &Parts<'a>, content: Line<'a>, margin: usize) -> Option<usize> {
        let range = self.whole_opening(content)?;
        let text = self.source[range.clone()].trim_end();
        let mut next = self.after_line(range.end);
        let is_quoted = self.source[parts.rest.start..content.start].contains('>');
        let (mark, tab) = match extension::opening(text)? {
            Opening::Fence { mark, tab } => {
                self.keep(parts, next);
                (mark, tab)
            }
            Opening::Code {
                mark,
                language,
                tab,
            } => {
                let fence = if mark.is_fence() { mark.0 } else { LONG_FENCE };
                self.replace(parts, content, &format!("{fence}{language}"));
                next += extension::options(mark, &self.source[next..]);
                (mark, tab)
            }
            Opening::Container { .. } if self.containers.len() >= limits::NESTING => return None,
            Opening::Container { end, title, tab } => {
                self.divide(parts, content);
                self.title(parts, content, title);
                if let End::Mark(mark) = end {
                    next += extension::options(mark, &self.source[next..]);
                }
                if let Some(label) = tab {
                    self.done.tabs.open(content.start, label);
                }
                self.containers.push(Container {
                    end,
                    margin,
                    is_quoted,
                    indent: None,
                    is_tab: tab.is_some(),
                    was_in_list: self.is_in_list,
                });
                return Some(next);
            }
        };
        if let Some(label) = tab {
            self.done.tabs.open(content.start, label);
        }
        let is_tab = tab.is_some();
        self.fence = Some(Fence {
            mark,
            margin,
            is_quoted,
            is_tab,
        });
        Some(next)
    }

    /// Writes a container's title as a paragraph, since it introduces what follows.
    fn title(&mut self, parts: &Parts<'a>, content: Line<'a>, title: &str) {
        let is_words = title.starts_with(char::is_alphanumeric)
            || title.starts_with('`') && !title.starts_with("```");
        let Some(at) = content.text.rfind(title).filter(|_| is_words) else {
            return;
        };
        let ranges = parts
            .kept
            .iter()
            .cloned()
            .chain(std::iter::once(parts.rest.start..content.start));
        let margin: String = ranges.map(|range| &self.source[range]).collect();
        let margin = margin.replace(|c| c != '>' && c != '\t', " ");
        let title = content.start + at..content.start + at + title.len();
        self.add(&margin, title.start);
        self.copy(title.clone());
        self.add(&format!("\n{margin}___\n"), title.end);
    }

    /// Copies a line of prose without its comments, which may end on later lines.
    fn text(&mut self, parts: &Parts<'a>) -> usize {
        let mut at = self.keep(parts, parts.rest.start);
        let mut next = parts.next;
        while let Some((mark, kind)) = extension::comment(&self.source[at..next]) {
            let Some(end) = self.end_of(COMMENT_ENDS[kind], at + mark.end) else {
                break;
            };
            self.copy(at..at + mark.start);
            // An empty one, so that the lines around it are read as they were.
            self.add("<!---->", at + mark.start);
            at = end;
            if end >= next {
                next = self.after_line(end);
            }
        }
        self.copy(at..next);
        let text = self.source[at..next].trim_end();
        if let Some(pre) = regex!(r"(?:^|[^`])<pre[\s>]").find(text) {
            self.verbatim_to = self.end_of("</pre>", at + pre.start()).unwrap_or(0);
        }
        // A tag may close at the end of a sentence.
        let tag = text
            .rfind("</")
            .and_then(|at| extension::closing_tag(&text[at..]));
        if let Some((name, _)) = tag
            && self
                .containers
                .last()
                .is_some_and(|last| last.end == End::Tag(name))
            && !text.contains(&format!("<{name}"))
        {
            self.close(self.containers.len() - 1, next);
        }
        next
    }
}
