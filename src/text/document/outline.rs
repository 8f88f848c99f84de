//! What a markup reader finds: headings, and blocks that may hold commands.

use std::ops::Range;

use super::excerpt::Excerpt;
use super::lines::Line;
use super::tabs::Tabs;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BlockKind {
    /// Marked as code.
    Code,
    /// The content of an HTML `pre`.
    Html,
    /// A code span in a sentence.
    Inline,
    /// Unmarked lines, any of which may be prose.
    Loose,
    /// A paragraph. Its `lead` is the paragraph itself, and it has no content.
    Prose,
}

#[derive(Clone, Debug)]
pub(super) struct Block {
    pub kind: BlockKind,
    /// The language named by the markup, in lower case; often empty.
    pub tag: String,
    pub content: Excerpt,
    /// The paragraph that introduces the block, or holds the span.
    pub lead: Range<usize>,
    pub heading: Option<usize>,
    /// In a Markdown table, a pipe is written `\|`.
    pub is_in_table: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Heading {
    pub level: usize,
    pub title: String,
    pub parent: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Outline {
    pub blocks: Vec<Block>,
    pub headings: Vec<Heading>,
    pub tabs: Tabs,
    paragraph: Range<usize>,
}

impl Outline {
    pub fn heading(&mut self, level: usize, title: &str) {
        let parent = self
            .ancestors(self.headings.len().checked_sub(1))
            .find(|at| self.headings[*at].level < level);
        self.headings.push(Heading {
            level,
            title: title.trim().chars().take(200).collect(),
            parent,
        });
        self.paragraph = 0..0;
    }

    /// `heading` and those above it, innermost first.
    pub fn ancestors(&self, heading: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(heading, |at| self.headings[*at].parent)
    }

    pub fn paragraph(&mut self, range: Range<usize>) {
        self.paragraph = range;
        self.block(BlockKind::Prose, "", Excerpt::default());
    }

    /// Adds the outline of a text that stands `offset` bytes into this one's.
    pub fn append(&mut self, other: Self, offset: usize) {
        let earlier = self.headings.len();
        let renumbered = |heading: Option<usize>| heading.map(|at| at + earlier);
        let moved = |range: Range<usize>| range.start + offset..range.end + offset;
        for block in other.blocks {
            let mut content = Excerpt::default();
            for (text, source) in block.content.parts() {
                content.push(text, moved(source));
            }
            self.blocks.push(Block {
                content,
                lead: moved(block.lead.clone()),
                heading: renumbered(block.heading),
                ..block
            });
        }
        self.tabs.append(other.tabs, offset);
        for mut heading in other.headings {
            heading.parent = renumbered(heading.parent);
            self.headings.push(heading);
        }
    }

    /// Makes the outline of the text of `outer` one of that text's source.
    pub fn trace(&mut self, outer: &Excerpt) {
        for block in &mut self.blocks {
            block.content = block.content.through(outer);
            block.lead = outer.source_of(block.lead.clone());
        }
    }

    pub fn block(&mut self, kind: BlockKind, info: &str, content: Excerpt) {
        // The language comes first in `sh {name=x}`, `{.bash}` and `bash,linenos` alike.
        let is_tag = |c: char| c.is_alphanumeric() || "+-_#".contains(c);
        let tag = info
            .split(|c| !is_tag(c))
            .find(|part| !part.is_empty())
            .unwrap_or("");
        self.blocks.push(Block {
            kind,
            tag: tag.to_lowercase(),
            content,
            lead: self.paragraph.clone(),
            heading: self.headings.len().checked_sub(1),
            is_in_table: false,
        });
    }

    /// Adds whole lines as a block, without the indentation they share.
    pub fn line_block(&mut self, kind: BlockKind, info: &str, lines: &[Line<'_>]) {
        let margins = lines
            .iter()
            .filter(|line| !line.is_blank())
            .map(|line| line.margin().len());
        let Some(margin) = margins.min() else { return };
        let mut content = Excerpt::default();
        for line in lines {
            let cut = margin.min(line.margin().len());
            content.push(&line.text[cut..], line.start + cut..line.end());
            content.push("\n", line.end()..line.end());
        }
        self.block(kind, info, content);
    }

    /// Adds a code span in a table, without the backslashes before its pipes.
    pub fn inline_in_table(&mut self, source: &str, range: Range<usize>) {
        let (mut content, mut at) = (Excerpt::default(), range.start);
        for (found, _) in source[range.clone()].match_indices("\\|") {
            content.copy(source, at..range.start + found);
            at = range.start + found + 1;
        }
        content.copy(source, at..range.end);
        self.block(BlockKind::Inline, "", content.trimmed());
        if let Some(block) = self.blocks.last_mut() {
            block.is_in_table = true;
        }
    }

    /// Adds a code span, whose line breaks read as spaces.
    pub fn inline(&mut self, source: &str, range: Range<usize>) {
        let mut lines = Excerpt::of(source, range).lines().into_iter();
        let mut content = lines.next().unwrap_or_default().trimmed();
        for line in lines {
            let marks = line.text().len() - line.text().trim_start_matches([' ', '\t', '>']).len();
            content.join(" ", &line.from(marks).trimmed());
        }
        self.block(BlockKind::Inline, "", content.trimmed());
    }
}
