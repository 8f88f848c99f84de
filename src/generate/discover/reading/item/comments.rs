//! What the shell comments in a block say about each of its commands.

use std::collections::BTreeSet;

use super::audience;
use crate::ecosystem::ParsedStep;

/// In lower case and without their `#`.
#[derive(Default)]
pub(super) struct Comments {
    pub above: String,
    pub beside: String,
    /// A blank line or a comment parts the command from the one before.
    starts_a_group: bool,
}

fn comments_of(text: &str, step: &ParsedStep, previous: Option<&ParsedStep>) -> Comments {
    let span = step.command.span();
    let from = previous.map_or(0, |previous| previous.command.span().end);
    let mut lines = text.get(from..span.start).unwrap_or("").split('\n');
    // The rest of the earlier command's line, and the start of this one's.
    if previous.is_some() {
        lines.next();
    }
    lines.next_back();
    let comment = |line: &str| {
        let words = line
            .trim_start_matches([' ', '\t', '$', '>'])
            .strip_prefix('#')?;
        Some(words.trim_matches(['#', ' ', '\r']).to_lowercase())
    };
    let mut above = Vec::from_iter(lines.clone().rev().map_while(comment).take(3));
    above.reverse();
    let rest = text.get(span.end..).and_then(|rest| rest.lines().next());
    Comments {
        starts_a_group: !above.is_empty() || lines.any(|line| line.trim().is_empty()),
        above: above.join(" "),
        beside: rest.and_then(comment).unwrap_or_default(),
    }
}

/// Those of each step of the document with this `text`.
pub(super) fn around(text: &str, steps: &[ParsedStep]) -> Vec<Comments> {
    let previous = |at: usize| at.checked_sub(1).map(|before| &steps[before]);
    Vec::from_iter((0..steps.len()).map(|at| comments_of(text, &steps[at], previous(at))))
}

/// As in `./m tests  # Windows: m tests`, where the command itself is for everyone else.
fn gives_another_spelling(comment: &str, step: &ParsedStep) -> bool {
    let words = |text: &str| {
        BTreeSet::from_iter(
            text.to_lowercase()
                .split(|c: char| !c.is_alphanumeric())
                .filter(|word| !word.is_empty())
                .map(str::to_owned),
        )
    };
    comment
        .split_once(':')
        .is_some_and(|(_, command)| !words(command).is_disjoint(&words(step.text())))
}

/// Whether a comment gives the step at `at` to another system.
pub(super) fn are_for_others(comments: &[Comments], steps: &[ParsedStep], at: usize) -> bool {
    let beside = &comments[at].beside;
    if audience::sentence_is_for_others(beside) && !gives_another_spelling(beside, &steps[at]) {
        return true;
    }
    let in_block = |other: &usize| steps[*other].command.block() == steps[at].command.block();
    let starts_a_group = |other: &usize| comments[*other].starts_a_group;
    let earlier = || (0..=at).rev().take_while(in_block);
    let Some(first) = earlier().find(starts_a_group) else {
        return false;
    };
    if !audience::sentence_is_for_others(&comments[first].above) {
        return false;
    }
    // The commands for everyone may follow the last system's without a gap.
    let next = (at + 1..steps.len())
        .take_while(in_block)
        .find(starts_a_group);
    let tool = |other: usize| steps[other].calls.first().map(|call| &call.tool);
    first == at
        || next.is_some_and(|next| {
            comments[next].above.is_empty() || audience::names_a_system(&comments[next].above)
        })
        || earlier().any(|other| other < first && tool(other) == tool(at))
}
