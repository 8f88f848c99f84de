//! The values and the code in a model's reply, found in one pass. A mark of reasoning that stands
//! inside either is a part of it, and marks nothing.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::fence::Fence;
use super::literal;
use super::reasoning::{self, MARKS, Marks, Voice};

/// Besides its own length, how much of a reply is read again for values that lie inside broken ones.
const SPARE_BYTES: usize = 256 << 10;
const VALUE_START: &str = r#"(?:\[\s*)?\{\s*(?:["']|//)"#;
const FENCE_START: &str = r"(?m:^[ \t>]*(?:[-*+] +|[0-9]+[.)] +)?(?:`{3,}|~{3,}))|`{3,}";

static MARK: LazyLock<Regex> = LazyLock::new(|| Regex::new(MARKS).expect("it is tested"));
static VALUE: LazyLock<Regex> = LazyLock::new(|| Regex::new(VALUE_START).expect("it is tested"));
static START: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!("{VALUE_START}|{FENCE_START}|{MARKS}")).expect("it is tested")
});

pub(crate) enum Content {
    /// An object or a list of objects, or why it cannot be read.
    Value(Result<Value, String>),
    /// What a fence holds that names a shell, or no language.
    Code { info: String, code: String },
}

pub(crate) struct Block {
    pub content: Content,
    pub span: Range<usize>,
    /// The prose between it and the block, fence or mark before it.
    pub lead: Range<usize>,
    pub is_fenced: bool,
    pub voice: Voice,
}

pub(crate) struct Blocks {
    pub all: Vec<Block>,
    /// It ends within a sentence, in reasoning that is never closed.
    pub is_cut_off: bool,
}

struct Scanner<'a> {
    text: &'a str,
    blocks: Vec<Block>,
    marks: Marks,
    prose_start: usize,
    /// How many bytes may still be read in vain.
    allowance: usize,
}

impl Scanner<'_> {
    fn push(&mut self, content: Content, span: Range<usize>, fence_start: Option<usize>) {
        let lead_end = fence_start.unwrap_or(span.start);
        self.blocks.push(Block {
            content,
            span,
            lead: self.prose_start.min(lead_end)..lead_end,
            is_fenced: fence_start.is_some(),
            voice: Voice::Spoken,
        });
    }

    /// Like `fence`, says where to go on.
    fn value(&mut self, within: Range<usize>, fence_start: Option<usize>) -> usize {
        let (at, text) = (within.start, &self.text[within]);
        match literal::first(text) {
            Ok(found) => {
                let end = at + found.length;
                self.push(Content::Value(Ok(found.value)), at..end, fence_start);
                if fence_start.is_none() {
                    self.prose_start = end;
                }
                end
            }
            Err(broken) => {
                let end = at + text.ceil_char_boundary(broken.scanned.clamp(1, text.len()));
                self.push(Content::Value(Err(broken.cause)), at..end, fence_start);
                self.allowance = self.allowance.saturating_sub(broken.scanned);
                if self.allowance == 0 { end } else { at + 1 }
            }
        }
    }

    fn fence(&mut self, opening: Range<usize>) -> usize {
        let Some(fence) = Fence::opened_at(self.text, opening.start) else {
            return opening.end;
        };
        // Some models wrap their whole reply.
        if ["markdown", "md"].contains(&fence.language()) {
            return fence.start;
        }
        let (end, next) = fence.end(self.text, |line| {
            let mut marks = MARK.find_iter(line);
            let mark = marks.find(|mark| reasoning::closes(mark.as_str()))?;
            let is_at_edge = mark.start() == 0
                || line[mark.end()..].trim().is_empty()
                || line[mark.end()..].starts_with("```");
            is_at_edge.then_some(mark.start())
        });
        let code = fence.code(self.text, end);
        let is_data = code.trim_start().starts_with(['{', '[']);
        let is_script = fence.is_shell() || code.trim_start_matches('\u{feff}').starts_with("#!");
        let is_mislabelled = is_data && literal::whole(&code).is_ok();
        if (is_script && !is_mislabelled)
            || (fence.info.is_empty() && !is_data && !code.contains("errors\""))
        {
            let info = fence.info;
            self.push(
                Content::Code { info, code },
                opening.start..next,
                Some(opening.start),
            );
        } else {
            let mut at = fence.start;
            while let Some(found) = VALUE.find_at(&self.text[..end], at) {
                at = self.value(found.start()..end, Some(opening.start));
            }
        }
        self.prose_start = next;
        next
    }
}

pub(crate) fn of(text: &str) -> Blocks {
    let mut scanner = Scanner {
        text,
        blocks: Vec::new(),
        marks: Marks::default(),
        prose_start: 0,
        allowance: text.len() + SPARE_BYTES,
    };
    let mut at = 0;
    while let Some(found) = START.find_at(text, at) {
        at = if found.as_str().ends_with(['`', '~']) {
            scanner.fence(found.range())
        } else if found.as_str().ends_with(['"', '\'', '/']) {
            scanner.value(found.start()..text.len(), None)
        } else {
            scanner.marks.take(text, found.range());
            scanner.prose_start = found.end();
            found.end()
        };
    }
    for block in &mut scanner.blocks {
        block.voice = scanner.marks.voice_at(block.span.start);
    }
    Blocks {
        all: scanner.blocks,
        is_cut_off: scanner.marks.unclosed().is_some()
            && text[scanner.prose_start..]
                .trim_end()
                .ends_with(|last| !['.', '!'].contains(&last)),
    }
}
