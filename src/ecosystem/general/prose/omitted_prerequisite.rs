//! Leaves a library, tool or service out of a list or a paragraph.

use std::ops::Range;

use regex::{Regex, regex};

use super::prelude::*;
use crate::text::document::Splice;

pub(super) const MUTATOR: ProseMutator = ProseMutator {
    name: "omitted-prerequisite",
    error_type: ErrorType::E1,
    field_kinds: &["missing-system-package"],
    propose,
};

const NOTHING: Range<usize> = 0..0;

/// The run of lines around `at` that are not blank, without its last line break.
fn paragraph(text: &str, at: usize) -> Range<usize> {
    let blank = regex!(r"\r?\n[ \t]*\r?\n|\n\x00[^\n]*\n");
    let start = blank
        .find_iter(&text[..at])
        .last()
        .map_or(0, |gap| gap.end());
    start
        ..blank
            .find_at(text, at)
            .map_or(text.trim_end().len(), |gap| gap.start())
}

/// The items of the list that `at` is in, each from its bullet. A numbered list would show the gap.
fn items(text: &str, at: usize) -> Vec<Range<usize>> {
    let item =
        regex!(r"(?mR)^[ \t]*[*+-] +\S.*(?:\r?\n(?:[ \t]*\r?\n)?[ \t]+(?:[^\s*+-]|[*+-]\S).*)*");
    let all = Vec::from_iter(item.find_iter(text).map(|found| found.range()));
    let mut lists = all.chunk_by(|one, next| text[one.end..next.start].trim().is_empty());
    let own = lists.find(|list| list.iter().any(|item| item.contains(&at)));
    own.unwrap_or_default().to_vec()
}

fn sentences(text: &str, at: usize) -> Vec<Range<usize>> {
    let paragraph = paragraph(text, at);
    let found = regex!(r"(?s)\S.*?(?:[.!](?:\s|$)|$)").find_iter(&text[paragraph.clone()]);
    let range = |found: regex::Match<'_>| {
        paragraph.start + found.start()
            ..paragraph.start + found.start() + found.as_str().trim_end().len()
    };
    Vec::from_iter(found.map(range))
}

/// Takes away the whole item or sentence that has the step, if others stay.
fn without_step(text: &str, name: &Range<usize>) -> Option<(Range<usize>, Range<usize>)> {
    let parts = Some(items(text, name.start)).filter(|items| !items.is_empty());
    let parts = parts.unwrap_or_else(|| sentences(text, name.start));
    let at = parts
        .iter()
        .position(|part| part.start <= name.start && name.end <= part.end)?;
    // One that leads in to a block would leave that block without a lead.
    let own = Some(&parts[at]).filter(|own| !text[(*own).clone()].ends_with(':'))?;
    let gone = match (parts.get(at + 1), at.checked_sub(1)) {
        (Some(next), _) => own.start..next.start,
        (None, before) => parts[before?].end..own.end,
    };
    Some((gone, parts[0].start..parts[parts.len() - 1].end))
}

/// Takes away the name at `at` of several. The step's span ends at a name, so what goes with the
/// last one comes in two parts.
fn without_name(text: &str, names: &[Range<usize>], at: usize) -> Option<[Range<usize>; 2]> {
    let (own, items) = (&names[at], items(text, names[at].start));
    let item = items.iter().position(|item| item.contains(&own.start));
    let is_alone_in = |item: &usize| {
        names
            .iter()
            .filter(|name| items[*item].contains(&name.start))
            .count()
            == 1
    };
    let start_of = |at: usize| paragraph(text, names[at].start).start;
    let closing = r"^[\]`*_]*(?:\([^)]*\))?";
    match (item.filter(is_alone_in), at + 1 < names.len()) {
        (Some(item), true) if at > 0 => {
            Some([items[item].start..items.get(item + 1)?.start, NOTHING])
        }
        (Some(item), true) => {
            // The first one's bullet lies before the span, and goes to the next item.
            let (lead, next) = (
                &text[items[item].start..own.start],
                items.get(item + 1)?.start,
            );
            text[next..]
                .starts_with(lead)
                .then_some([own.start..next + lead.len(), NOTHING])
        }
        (Some(item), false) => Some([
            items[item.checked_sub(1)?].end..own.end,
            own.end..items[item].end,
        ]),
        (None, true)
            if at > 0 && start_of(at - 1) < start_of(at) && start_of(at) < start_of(at + 1) =>
        {
            Some([start_of(at)..start_of(at + 1), NOTHING])
        }
        (None, true) => {
            let gap = &text[own.end..names[at + 1].start];
            let joins = Regex::new(&format!(r"{closing}(?:,|,?\s+and)\s+([\[`*]*)$")).ok()?;
            let opening = joins.captures(gap)?.get(1)?.as_str();
            text[..own.start]
                .ends_with(opening)
                .then_some([own.start..names[at + 1].start, NOTHING])
        }
        (None, false) => {
            let before = names[at - 1].end;
            let joins = regex!(r"(?:,|,?\s+and)\s+[\[`*]*$").find(&text[before..own.start])?;
            let tail = Regex::new(&format!(r"{closing}(?: (?:for|to) [^.,]*)?"))
                .ok()?
                .find(&text[own.end..])?;
            Some([
                before + joins.start()..own.end,
                own.end..own.end + tail.end(),
            ])
        }
    }
}

fn propose(worded: &Worded<'_>, _: &mut ChaCha8Rng) -> Vec<Rewording> {
    let (text, slots) = (worded.procedure.document().text(), worded.prerequisites());
    let names = Vec::from_iter(
        slots
            .iter()
            .map(|slot| worded.source_of(slot.range.clone())),
    );
    let omit = |at: usize| {
        let (gone, omits) = match names.len() {
            1 => without_step(text, &names[0])
                .map(|(gone, around)| ([gone, NOTHING], Some((worded.step, around))))?,
            _ => (without_name(text, &names, at)?, None),
        };
        let gone = gone.into_iter().filter(|range| !range.is_empty());
        let name = Vec::from_iter(text[names[at].clone()].split_whitespace()).join(" ");
        let description = format!("The prerequisites leave out {name}, which the project needs.");
        Some(Rewording {
            omits,
            ..Rewording::new(
                gone.map(|range| Splice::of(text, range, "")).collect(),
                description,
            )
        })
    };
    Vec::from_iter((0..names.len()).filter_map(omit))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proposes_only_where_it_applies() {
        let two = "apt-get install {{jq}} {{bc}}";
        assert_eq!(
            reworded(
                &MUTATOR,
                "Get:\n\n* [jq] 1.6\n* [bc] for sums\n* awk\n",
                3,
                "jq ... bc",
                two
            ),
            [
                "Get:\n\n* [bc] for sums\n* awk\n",
                "Get:\n\n* [jq] 1.6\n* awk\n"
            ]
        );
        assert_eq!(
            reworded(
                &MUTATOR,
                "Get [jq](a) and [bc](b) for sums.",
                1,
                "jq ... bc",
                two
            ),
            ["Get [bc](b) for sums.", "Get [jq](a)."]
        );
        assert_eq!(
            reworded(
                &MUTATOR,
                "Get jq.\n\nAlso awk, from:\n\nhere\n\nAnd bc.",
                1,
                "jq ... bc",
                "apt-get install {{jq}} {{awk}} {{bc}}"
            ),
            ["Get jq.\n\nAnd bc."]
        );
        let one = "apt-get install {{jq}}";
        assert_eq!(
            reworded(&MUTATOR, "It is small. It needs jq.\n\nEnd", 1, "jq", one),
            ["It is small.\n\nEnd"]
        );
        assert_eq!(
            reworded(&MUTATOR, "- jq\n  1.6\n- awk\n", 1, "jq", one),
            ["- awk\n"]
        );
        assert_eq!(
            reworded(&MUTATOR, "It needs jq.\n\nEnd", 1, "jq", one),
            [""; 0]
        );
    }
}
