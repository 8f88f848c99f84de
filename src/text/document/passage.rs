//! Parts of a document that are not commands: sentences, and blocks to put in a file.

use std::ops::Range;

use super::excerpt::Excerpt;
use super::outline::{Block, BlockKind};
use super::{Command, Document};

/// The part of `content` that came from these bytes.
fn within(content: &Excerpt, range: &Range<usize>) -> Excerpt {
    let mut part = Excerpt::default();
    for (text, source) in content.parts() {
        let (start, end) = (source.start.max(range.start), source.end.min(range.end));
        let clipped = text.get(start - source.start..end.saturating_sub(source.start));
        match clipped {
            Some(clipped) if text.len() == source.len() => part.push(clipped, start..end),
            _ if range.start <= source.start && source.end < range.end => part.push(text, source),
            _ => {}
        }
    }
    part
}

/// Whether a line opens a block or a comment, or sets an option, in any markup.
fn is_markup(line: &str) -> bool {
    regex::regex!(r"^(?:```|~~~|\x00|:[\w-]+:(?:\s|$)|:::|\+$|----|====|#\+|<!--|\.\. )")
        .is_match(line)
}

impl Block {
    fn is_listing(&self) -> bool {
        matches!(self.kind, BlockKind::Code | BlockKind::Html)
    }

    fn start(&self) -> usize {
        match self.kind {
            BlockKind::Prose => self.lead.start,
            _ => self.content.span().start,
        }
    }
}

impl Command {
    /// One that stands in no document.
    pub(crate) fn of_text(text: &str) -> Self {
        Self {
            excerpt: Excerpt::of(text, 0..text.len()),
            file: None,
            line: 1,
            last_line: 1,
            block: 0,
            annotated: false,
        }
    }
}

impl Document {
    /// These bytes as a reader takes them: without the margin of their block, or of each line of prose.
    pub(crate) fn passage(&self, range: Range<usize>) -> Option<Command> {
        let blocks = || self.outline.blocks.iter().enumerate();
        let listing = blocks()
            .find(|(_, block)| block.is_listing() && block.content.span().contains(&range.start));
        if let Some((index, block)) = listing {
            return Some(self.command(within(&block.content, &range), index, false));
        }
        self.text.get(range.clone())?;
        let (index, _) = blocks()
            .rfind(|(_, block)| block.kind == BlockKind::Prose && block.start() <= range.start)?;
        Some(self.sentences(range, index))
    }

    fn sentences(&self, range: Range<usize>, block: usize) -> Command {
        let mut lines = Excerpt::of(&self.text, range).lines().into_iter();
        let mut excerpt = lines.next().unwrap_or_default();
        for line in lines.filter(|line| !line.text().trim().is_empty()) {
            excerpt.join("\n", &line.trimmed());
        }
        self.command(excerpt, block, false)
    }

    /// Each paragraph or item of a list, in order.
    pub(crate) fn paragraphs(&self) -> Vec<Command> {
        let blocks = self.outline.blocks.iter().enumerate();
        let mut parts = Vec::from_iter(blocks.filter(|(_, block)| {
            block.kind == BlockKind::Prose || block.is_listing() && block.start() > 0
        }));
        parts.sort_by_key(|(_, block)| block.start());
        let line = |offset: usize| self.lines.number(offset);
        // An item of a list, and the paragraph in it.
        parts.dedup_by(|(_, later), (_, earlier)| line(later.start()) == line(earlier.start()));
        let paragraph = |at: usize| {
            let (index, block) = parts[at];
            let next = parts.get(at + 1).map(|(_, next)| line(next.start()));
            let is_own = |number: &usize| {
                let text = self.text[self.lines_of_whole(*number)].trim();
                Some(*number) != next && !text.is_empty() && !is_markup(text)
            };
            // The reader may have noted only an item's first line.
            let last = (line(block.lead.end.saturating_sub(1)) + 1..)
                .take_while(is_own)
                .last();
            let end = last.map_or(block.lead.end, |last| self.lines_of_whole(last).end);
            let length = self.text.get(block.start()..end)?.trim_end().len();
            Some(self.sentences(block.start()..block.start() + length, index))
        };
        let prose = (0..parts.len()).filter(|at| parts[*at].1.kind == BlockKind::Prose);
        Vec::from_iter(prose.filter_map(paragraph))
    }

    /// The commands that a listing is taken to hold.
    pub(crate) fn commands_within(&self, listing: &Command) -> Vec<Command> {
        self.split(listing.block, super::Trust::Guess)
    }

    /// Each block of code as a whole.
    pub(crate) fn listings(&self) -> Vec<Command> {
        let blocks = self.outline.blocks.iter().enumerate();
        let listings = blocks.filter(|(_, block)| block.is_listing());
        let whole =
            listings.map(|(index, block)| self.command(block.content.trimmed(), index, false));
        Vec::from_iter(whole.filter(|listing| !listing.text().is_empty()))
    }

    /// The bytes of a part of a command's text.
    pub(crate) fn source_of(&self, command: &Command, part: Range<usize>) -> Range<usize> {
        command.excerpt.source_of(part)
    }
}
