//! What a sentence or a snippet runs: a command with slots for the words of its span. No I/O.
//!
//! `{{notes}}` stands for that word of the span, `{{OpenSSL = libssl-dev}}` for what the word means,
//! and `{{}}` for the whole span. Once the span is edited, a slot takes the word that stands there.

use std::collections::BTreeMap;
use std::ops::Range;

use regex::{Captures, Regex, regex};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::text::shell::quote;

fn slots() -> &'static Regex {
    regex!(r"\{\{\s*([^{}]*?)\s*(?: = ([^{}]*?)\s*)?\}\}")
}

/// Without the markup and punctuation around them.
fn word_ranges(text: &str) -> Vec<Range<usize>> {
    let words = regex!(r"[\w/~$.@%+-](?:[\w/~$.:@%+?&-]*[\w/+])?").find_iter(text);
    let words = words.filter(|word| word.as_str().contains(char::is_alphanumeric));
    Vec::from_iter(words.map(|word| word.range()))
}

fn words(text: &str) -> Vec<&str> {
    Vec::from_iter(word_ranges(text).into_iter().map(|range| &text[range]))
}

/// Words of a span that its command uses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Slot {
    pub range: Range<usize>,
    /// The other words, such as packages, that they stand for.
    pub meaning: Option<String>,
}

/// Those of `template` in `span`, in the order of the span. None where it takes the span whole.
pub(super) fn slots_in(template: &str, span: &str) -> Vec<Slot> {
    let (ranges, all) = (word_ranges(span), words(span));
    let slot = |found: Captures<'_>| {
        let place = place_of(&words(&found[1]), &all)?;
        Some(Slot {
            range: ranges[place.start].start..ranges[place.end - 1].end,
            meaning: found.get(2).map(|words| words.as_str().to_owned()),
        })
    };
    let mut found = Vec::from_iter(slots().captures_iter(template).filter_map(slot));
    found.sort_by_key(|slot| slot.range.start);
    found.dedup();
    found
}

/// `template`, with slots that name the words of `edited` in place of those of `original`.
pub(super) fn followed(template: &str, original: &str, edited: &str) -> String {
    let (before, after) = (words(original), words(edited));
    let renamed = |slot: &Captures<'_>| match place_of(&words(&slot[1]), &before) {
        Some(place) if slot.get(2).is_none() => {
            format!("{{{{{}}}}}", successors(&place, &before, &after).join(" "))
        }
        _ => slot[0].to_owned(),
    };
    slots().replace_all(template, renamed).into_owned()
}

fn place_of(wanted: &[&str], span: &[&str]) -> Option<Range<usize>> {
    let start = span
        .windows(wanted.len().max(1))
        .position(|part| part == wanted)?;
    Some(start..start + wanted.len())
}

/// The words of `edited` that stand where those at `place` stood in `original`.
fn successors<'a>(place: &Range<usize>, original: &[&str], edited: &[&'a str]) -> Vec<&'a str> {
    let mut found = Vec::new();
    for change in capture_diff_slices(Algorithm::Myers, original, edited) {
        let (tag, old, new) = change.as_tag_tuple();
        let shared = old.start.max(place.start)..old.end.min(place.end);
        if shared.is_empty() {
            continue;
        } else if tag == DiffTag::Equal || old.len() == new.len() {
            found.extend(shared.map(|at| edited[new.start + at - old.start]));
        } else {
            found.extend(&edited[new]);
        }
    }
    found
}

/// Whether a slot can stand for these words of `span`.
pub(crate) fn has_words(span: &str, wanted: &str) -> bool {
    !wanted.contains(['{', '}']) && place_of(&words(wanted), &words(span)).is_some()
}

/// Why `template` does not follow `span`.
pub(super) fn flaw(template: &str, span: &str) -> Option<String> {
    let Some(_) = slots().find(template) else {
        return Some("takes nothing from the step's text; put a word of it in {{ }}".to_owned());
    };
    let mut named = slots().captures_iter(template);
    let absent = named.find(|slot| !slot[1].is_empty() && !has_words(span, &slot[1]))?;
    Some(format!(
        "names `{}`, which is not in the step's text",
        &absent[1]
    ))
}

/// What the document's words become in a template.
#[derive(Clone, Copy)]
pub(super) enum Filling {
    ShellWords,
    Plain,
}

/// `template`, which was written for the span `original`, now that the span reads `edited`.
/// `meanings` has what new words stand for.
pub(super) fn fill(
    template: &str,
    original: &str,
    edited: &str,
    filling: Filling,
    meanings: &BTreeMap<String, String>,
) -> String {
    let (before, after) = (words(original), words(edited));
    let text = |text: &str| match filling {
        Filling::ShellWords => quote(text),
        Filling::Plain => text.to_owned(),
    };
    let value = |slot: &Captures<'_>| {
        let wanted = words(&slot[1]);
        let Some(place) = place_of(&wanted, &before) else {
            return text(edited);
        };
        let now = successors(&place, &before, &after);
        // A name that has only moved, as in a list, is still asked for.
        let is_still_named = slot.get(2).is_some() && place_of(&wanted, &after).is_some();
        match slot.get(2) {
            Some(meaning) if is_still_named => meaning.as_str().to_owned(),
            _ if let Some(meaning) = meanings.get(&now.join(" ")) => meaning.clone(),
            _ if now == wanted => text(&slot[1]),
            _ => Vec::from_iter(now.into_iter().map(text)).join(" "),
        }
    };
    slots().replace_all(template, value).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_to_the_span_changes_the_command() {
        let (template, span) = (
            "install {{libevent 2 = libevent-dev}} {{OpenSSL = libssl-dev}} {{`make`}}",
            "needs **libevent 2**, OpenSSL and `make`.",
        );
        assert_eq!(flaw(template, span), None);
        let template = template.replace('`', "");
        for (edited, command) in [
            (span, "install libevent-dev libssl-dev make"),
            (
                "needs **libevent 2** and `make`.",
                "install libevent-dev  make",
            ),
            (
                "needs OpenSSL, libevent 2 and `make`.",
                "install libevent-dev libssl-dev make",
            ),
            (
                "needs libevent 2, GnuTLS and `ninja`.",
                "install libevent-dev GnuTLS ninja",
            ),
            (
                "needs libevent 1, OpenSSL and $HOME.",
                "install libevent 1 libssl-dev '$HOME'",
            ),
        ] {
            assert_eq!(
                fill(
                    &template,
                    span,
                    edited,
                    Filling::ShellWords,
                    &BTreeMap::new()
                ),
                command
            );
        }
    }

    #[test]
    fn a_snippet_stays_text() {
        let filled = fill(
            "printf %s {{}} >a",
            "x",
            "a = $(b)\nc",
            Filling::ShellWords,
            &BTreeMap::new(),
        );
        assert_eq!(filled, "printf %s 'a = $(b)\nc' >a");
    }

    #[test]
    fn a_template_has_to_follow_its_span() {
        assert!(flaw("make", "make").unwrap().contains("takes nothing"));
        assert!(flaw("a {{zlib}}", "zlib2").unwrap().contains("`zlib`"));
    }
}
