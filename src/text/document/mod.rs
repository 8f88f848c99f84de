//! Markdown, reStructuredText and plain text into commands with exact spans. No I/O.

mod asciidoc;
mod commonmark;
mod edit;
mod excerpt;
mod extension;
mod html;
mod lines;
mod markdown;
mod org;
mod outline;
pub(crate) mod pages;
mod passage;
mod plain;
mod prompt;
mod recognize;
mod rst;
mod splice;
mod split;
mod tabs;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use excerpt::Excerpt;
use lines::LineIndex;
use outline::{Block, BlockKind, Outline};
use recognize::{Language, Lead};
pub use splice::Splice;
use split::Trust;

use crate::{Error, Result, limits};

/// How much of the prose before a command counts as introducing it.
const LEAD_BYTES: usize = 400;

/// A document's markup.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// CommonMark with tables, embedded HTML, and the extensions of MkDocs, MyST and MDX.
    Markdown,
    /// reStructuredText, with Sphinx's code directives.
    Rst,
    /// Plain text, AsciiDoc or Org.
    Text,
}

impl Format {
    /// The format by file name or, where the name does not tell, by the markup in `text`.
    pub fn of(file_name: &str, text: &str) -> Self {
        let extension = file_name
            .rsplit_once('.')
            .map_or("", |(_, extension)| extension);
        let is_rst = |line: &str| line.starts_with(".. ") || line.trim_end().ends_with("::");
        match extension.to_lowercase().as_str() {
            "md" | "markdown" | "mdown" | "mkd" | "mdx" => Self::Markdown,
            "rst" | "rest" => Self::Rst,
            "adoc" | "asciidoc" | "org" => Self::Text,
            _ if text.lines().any(is_rst) => Self::Rst,
            _ => Self::Text,
        }
    }
}

/// One command, as a reader would type it.
#[derive(Clone, Debug)]
pub struct Command {
    excerpt: Excerpt,
    file: Option<Arc<str>>,
    line: usize,
    last_line: usize,
    block: usize,
    annotated: bool,
}

impl Command {
    /// The text without prompt, margin or trailing comment.
    pub fn text(&self) -> &str {
        self.excerpt.text()
    }

    /// The path of its file, if that is not the first of a recipe's documents.
    pub fn file(&self) -> Option<&str> {
        self.file.as_deref()
    }

    /// The line on which it begins, counted from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The line on which it ends.
    pub fn last_line(&self) -> usize {
        self.last_line
    }

    /// The document's bytes from its first character to its last.
    pub fn span(&self) -> Range<usize> {
        self.excerpt.span()
    }

    /// The parts of the text, each with the bytes it came from.
    ///
    /// A part equals its bytes unless it stands for a line break, a tab or an HTML entity.
    #[doc(hidden)]
    pub fn parts(&self) -> impl Iterator<Item = (&str, Range<usize>)> {
        self.excerpt.parts()
    }

    /// A number shared by the commands of one block.
    pub(crate) fn block(&self) -> usize {
        self.block
    }

    /// Whether a comment or its output follows it, which would look odd beside another command.
    pub(crate) fn is_annotated(&self) -> bool {
        self.annotated
    }
}

/// A parsed README or other set-up document.
#[derive(Clone, Debug)]
pub struct Document {
    text: String,
    format: Format,
    /// Counted through all files.
    lines: LineIndex,
    /// Each file's path and bytes. The first has no path.
    files: Vec<(Option<Arc<str>>, Range<usize>)>,
    outline: Outline,
}

impl Document {
    /// Reads the markup. Fails only past the limits on size and nesting.
    ///
    /// ```
    /// use breakme::{Document, Format};
    ///
    /// let document = Document::parse("Run:\n\n    $ make check\n", Format::Markdown)?;
    /// let command = &document.commands()[0];
    /// assert_eq!((command.text(), command.line()), ("make check", 3));
    /// # Ok::<(), breakme::Error>(())
    /// ```
    pub fn parse(text: impl Into<String>, format: Format) -> Result<Self> {
        let text = text.into();
        if text.len() as u64 > limits::TEXT_BYTES {
            return Err(Error::Input(format!(
                "the document is over the limit of {} MiB; split it",
                limits::TEXT_BYTES >> 20
            )));
        }
        let (mut outline, mut files) = (Outline::default(), Vec::new());
        let mut with_line_feeds = Cow::from(&text);
        for page in pages::split(&text) {
            if !page.text.contains('\n') {
                let converted = page.text.replace('\r', "\n");
                with_line_feeds
                    .to_mut()
                    .replace_range(page.range(), &converted);
            }
            let source = &with_line_feeds[page.range()];
            let own = match page.file.map_or(format, |path| Format::of(path, source)) {
                Format::Markdown => markdown::read(source)?,
                Format::Rst => rst::read(source),
                Format::Text => plain::read(source),
            };
            match page.file {
                Some(_) => outline.append(own, page.start),
                None => outline = own,
            }
            files.push((page.file.map(Arc::from), page.range()));
        }
        let lines = LineIndex::new(&with_line_feeds);
        Ok(Self {
            text,
            format,
            lines,
            files,
            outline,
        })
    }

    /// The whole document.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The markup it was read as.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Every Unix shell command, in order.
    pub fn commands(&self) -> Vec<Command> {
        let mut commands: Vec<Command> = (0..self.outline.blocks.len())
            .flat_map(|block| self.split(block, Trust::Guess))
            .filter(|command| !self.is_for_windows(command))
            .collect();
        commands.sort_by_key(|command| command.span().start);
        commands.dedup_by(|later, earlier| later.span().start < earlier.span().end);
        commands
    }

    /// The commands that begin inside `regions`, however odd they look.
    pub(crate) fn commands_in(&self, regions: &[Range<usize>]) -> Vec<Command> {
        let overlaps = |span: Range<usize>| {
            regions
                .iter()
                .any(|region| span.start < region.end && region.start < span.end)
        };
        let mut commands: Vec<Command> = (0..self.outline.blocks.len())
            .filter(|block| overlaps(self.outline.blocks[*block].content.span()))
            .flat_map(|block| self.split(block, Trust::Known))
            .filter(|command| {
                regions
                    .iter()
                    .any(|region| region.contains(&command.span().start))
            })
            .collect();
        commands.sort_by_key(|command| (command.span().start, command.span().end));
        commands.dedup_by(|later, earlier| later.span().start < earlier.span().end);
        commands
    }

    fn split(&self, index: usize, trust: Trust) -> Vec<Command> {
        let block = &self.outline.blocks[index];
        let lead = || recognize::lead(self.lead_of(block));
        let typed = match block.kind {
            BlockKind::Prose => Vec::new(),
            BlockKind::Inline => Vec::from_iter(split::inline(block, lead(), trust)),
            _ => split::block(block, lead(), trust),
        };
        typed
            .into_iter()
            .map(|typed| self.command(typed.excerpt, index, typed.annotated))
            .collect()
    }

    /// The path and bytes of the file that has this byte.
    fn file_at(&self, offset: usize) -> &(Option<Arc<str>>, Range<usize>) {
        let after = self
            .files
            .partition_point(|(_, range)| range.start <= offset);
        &self.files[after - 1]
    }

    fn command(&self, excerpt: Excerpt, block: usize, annotated: bool) -> Command {
        let span = excerpt.span();
        let (file, bytes) = self.file_at(span.start);
        let line = |offset: usize| self.lines.number(offset) + 1 - self.lines.number(bytes.start);
        Command {
            file: file.clone(),
            line: line(span.start),
            last_line: line(span.end.saturating_sub(1).max(span.start)),
            excerpt,
            block,
            annotated,
        }
    }

    fn is_for_windows(&self, command: &Command) -> bool {
        if let Some(is_windows) = self.tabs(command).find_map(recognize::is_windows_tab) {
            return is_windows;
        }
        let block = &self.outline.blocks[command.block];
        let last_sentence = self.lead(command).rsplit(". ").next().unwrap_or("");
        recognize::language(&block.tag) != Language::Shell
            && [last_sentence]
                .into_iter()
                .chain(self.headings(command).take(2))
                .find_map(recognize::is_about_windows)
                == Some(true)
    }

    /// The titles above a command, innermost first.
    pub(crate) fn headings(&self, command: &Command) -> impl Iterator<Item = &str> {
        let innermost = self.outline.blocks[command.block].heading;
        self.outline
            .ancestors(innermost)
            .map(|at| self.outline.headings[at].title.as_str())
    }

    /// The labels of the tabs that a command or passage stands in, innermost first.
    pub(crate) fn tabs(&self, command: &Command) -> impl Iterator<Item = &str> {
        self.outline.tabs.labels(command.span().start)
    }

    /// A number shared by the commands under one heading.
    pub(crate) fn section(&self, command: &Command) -> Option<usize> {
        self.outline.blocks[command.block].heading
    }

    /// The prose that leads up to a command.
    pub(crate) fn lead(&self, command: &Command) -> &str {
        self.lead_of(&self.outline.blocks[command.block])
    }

    fn lead_of(&self, block: &Block) -> &str {
        let end = match block.kind {
            BlockKind::Inline => block.content.span().start,
            _ => block.lead.end,
        };
        let start = self
            .text
            .ceil_char_boundary(block.lead.start.max(end.saturating_sub(LEAD_BYTES)));
        self.text.get(start..end).unwrap_or("")
    }

    pub(crate) fn is_inline(&self, command: &Command) -> bool {
        self.outline.blocks[command.block].kind == BlockKind::Inline
    }
}

/// The commands in text that is all shell, such as a predicted fix.
pub(crate) fn commands_of_script(script: &str) -> Vec<String> {
    let mut outline = Outline::default();
    outline.block(BlockKind::Code, "sh", Excerpt::of(script, 0..script.len()));
    let typed = split::block(&outline.blocks[0], Lead::Instruction, Trust::Known);
    typed
        .iter()
        .map(|typed| typed.excerpt.text().to_owned())
        .collect()
}
