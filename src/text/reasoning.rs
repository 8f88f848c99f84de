//! The marks that models put around their reasoning, and what they enclose.

use std::ops::Range;

/// A pattern for every mark: tags, special tokens and channels.
pub(super) const MARKS: &str = r"(?i:(?:<|\[|◁)/?(?:[a-z]+:)?(?:think|thinking|thoughts?|reason|reasoning|scratch_?pad|analysis|reflection|inner_monologue)(?: [a-z_]+=[^<>\n]{0,80})?(?:>|\]|▷)|<\|(?:(?:begin|end)_of_thought|(?:start|end)_thinking|end)\|>|<\|channel\|?> ?(?:analysis|thought|final)|<channel\|>|assistantfinal|<(?:final_)?answer>)";

/// How surely a part of a reply is meant as its answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Voice {
    Reasoning,
    /// After a mark that is never closed, or before one that may close nothing.
    Unsure,
    Spoken,
}

struct Opening {
    name: &'static str,
    at: usize,
    is_mentioned: bool,
}

/// Takes a reply's marks in order.
#[derive(Default)]
pub(super) struct Marks {
    open: Option<Opening>,
    /// In order, and apart. The rest is spoken.
    regions: Vec<(Range<usize>, Voice)>,
}

pub(super) fn closes(mark: &str) -> bool {
    let mark = mark.to_lowercase();
    !mark.contains("answer")
        && (mark.chars().nth(1) == Some('/')
            || ["|end", "final", "<channel|"]
                .iter()
                .any(|sign| mark.contains(sign)))
}

/// One name for marks that close each other.
fn name(mark: &str) -> &'static str {
    let mark = mark.to_lowercase();
    if ["channel", "<|end|>", "final"]
        .iter()
        .any(|sign| mark.contains(sign))
    {
        return "channel";
    }
    let names = ["scratch", "analysis", "reflection", "reason"];
    names
        .into_iter()
        .find(|name| mark.contains(name))
        .unwrap_or("think")
}

impl Marks {
    pub fn take(&mut self, text: &str, span: Range<usize>) {
        let (before, mark, after) = (&text[..span.start], &text[span.clone()], &text[span.end..]);
        let is_quoted = ['`', '"', '\'']
            .iter()
            .any(|quote| before.ends_with(*quote) && after.starts_with(*quote));
        if is_quoted && !after.starts_with("```") {
            return;
        }
        let is_mentioned = before.ends_with([' ', '(']) && after.starts_with([' ', '.', ',', ')']);
        let last_end = self.regions.last().map(|(region, _)| region.end);
        let (start, voice) = match &self.open {
            Some(open) if mark.to_lowercase().ends_with("answer>") && !is_mentioned => {
                (open.at, Voice::Reasoning)
            }
            Some(open) if closes(mark) && open.name == name(mark) => (open.at, Voice::Reasoning),
            Some(_) => return,
            None if mark.to_lowercase().ends_with("answer>") || mark == "<|end|>" => return,
            None if !closes(mark) => {
                self.open = Some(Opening {
                    name: name(mark),
                    at: span.start,
                    is_mentioned,
                });
                return;
            }
            // A chat template may have opened it before the reply began.
            None if last_end.is_none() && !is_mentioned => (0, Voice::Reasoning),
            None => (last_end.unwrap_or(0), Voice::Unsure),
        };
        self.open = None;
        self.regions.push((start..span.end, voice));
    }

    /// Where the reasoning that is never closed begins.
    pub fn unclosed(&self) -> Option<usize> {
        self.open
            .as_ref()
            .filter(|open| !open.is_mentioned)
            .map(|open| open.at)
    }

    pub fn voice_at(&self, at: usize) -> Voice {
        let next = self.regions.partition_point(|(region, _)| region.end <= at);
        match self.regions.get(next) {
            Some((region, voice)) if region.contains(&at) => *voice,
            _ if self.unclosed().is_some_and(|start| start <= at) => Voice::Unsure,
            _ => Voice::Spoken,
        }
    }
}
