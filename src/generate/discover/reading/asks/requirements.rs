//! The sentences and lists that ask for libraries, tools and servers. No I/O.

use std::ops::Range;

use regex::regex;

use super::{Ask, Wish, asks_for_something, is_a_choice, is_set_aside, sentences};
use crate::ecosystem::{Subject, normalize_name, software};
use crate::fault::has_words;
use crate::text::document::{Command, Document};

/// The software in `text`: the first of alternatives, and no part of a command or an address.
fn named_in(
    text: &str,
    lists_packages: bool,
    subject: &Subject<'_>,
) -> Vec<(Range<usize>, String)> {
    let is_sure = regex!(
        r"(?i)^\W*lib|\b(?:install|need|requires|depends)\W+(?:\w+\W+){0,2}lib|headers|development"
    )
    .is_match(text);
    let mut found: Vec<(Range<usize>, String)> = Vec::new();
    for mention in software::mentions(text) {
        let gap = found
            .last()
            .map(|(earlier, _)| &text[earlier.end..mention.range.start]);
        let is_other_choice =
            gap.is_some_and(|gap| regex!(r"^[^\w\n]*(?:[\d.+]+\W*)?(?:or\W+|/)$").is_match(gap));
        let name = &text[mention.range.clone()];
        let unnumbered = |name: &str| {
            normalize_name(name)
                .trim_start_matches("lib")
                .trim_end_matches(char::is_numeric)
                .to_owned()
        };
        // In a sentence, a word that only looks like a library's name is too weak a sign.
        let is_guess = software::packages_for(name).is_none() && !name.contains("-dev");
        if !is_other_choice
            && !subject.is_packaged_as(name)
            && unnumbered(name) != unnumbered(subject.name)
            && (!is_guess || is_sure)
        {
            found.push((mention.range, mention.packages));
        }
    }
    // Of the databases that it offers, one will do, and SQLite needs no server.
    if regex!(r"\bor\b").is_match(text) {
        let mut has_one = text.to_lowercase().contains("sqlite");
        found.retain(|(_, packages)| {
            !matches!(packages.as_str(), "postgresql" | "mariadb-server")
                || !std::mem::replace(&mut has_one, true)
        });
    }
    let bare = regex!(r"(?m)^[-*+\s`]*([a-z][a-z0-9.+-]*[a-z0-9+])[`,\s]*$").captures_iter(text);
    for name in bare
        .filter_map(|line| line.get(1))
        .filter(|_| lists_packages)
    {
        if !found
            .iter()
            .any(|(range, _)| name.range().contains(&range.start))
            && !name.as_str().ends_with("-devel")
        {
            found.push((name.range(), name.as_str().to_owned()));
        }
    }
    found.sort_by_key(|(range, _)| range.start);
    found
}

/// Software that is named in one run of paragraphs and lists, which becomes one step.
#[derive(Default)]
struct Group {
    span: Option<Range<usize>>,
    named: Vec<(String, String)>,
}

impl Group {
    fn add(&mut self, span: Range<usize>, words: &str, packages: String) {
        let is_known = |package: &str| {
            self.named
                .iter()
                .any(|(_, known)| known.split(' ').any(|known| known == package))
        };
        if packages.split(' ').all(is_known) {
            return;
        }
        self.span = Some(self.span.as_ref().map_or(span.start, |so_far| so_far.start)..span.end);
        self.named
            .push((Vec::from_iter(words.split_whitespace()).join(" "), packages));
    }

    fn close(&mut self, document: &Document) -> Option<Ask> {
        let Self { span, mut named } = std::mem::take(self);
        let passage = document.passage(span?)?;
        named.retain(|(words, _)| has_words(passage.text(), words));
        (!named.is_empty()).then_some(Ask {
            passage,
            wish: Wish::Software(named),
        })
    }
}

/// `parts` are the paragraphs and listings in order, each with whether it is a listing.
pub(super) fn find(
    document: &Document,
    parts: &[(Command, bool)],
    subject: &Subject<'_>,
) -> Vec<Ask> {
    let (mut asks, mut group, mut introduction) = (Vec::new(), Group::default(), "");
    let mut section = None;
    for (part, is_listing) in parts {
        let text = part.text();
        let has_commands = || !document.commands_within(part).is_empty();
        if document.section(part) != section || *is_listing {
            asks.extend(group.close(document));
            introduction = if document.section(part) == section {
                introduction
            } else {
                ""
            };
            section = document.section(part);
        }
        let is_item = *is_listing || regex!(r"^\s*(?:[-*+•]|\d+[.)])\s").is_match(text);
        let is_about_needs = document
            .headings(part)
            .next()
            .is_some_and(|title| regex!("(?i)depend|requir|prereq").is_match(title));
        let is_listed =
            is_item && (asks_for_something(introduction) || is_about_needs && !is_listing);
        let is_off = is_set_aside(document, part)
            || is_item && is_a_choice(introduction)
            || *is_listing && (!is_listed || has_commands());
        let lists_packages = is_listed
            && regex!(r"(?i)packages").is_match(introduction)
            && !regex!(r"(?i)python|pip|pypi|crate").is_match(introduction);
        let all = sentences(text);
        for sentence in all.iter().filter(|_| !is_off) {
            let words = &text[sentence.clone()];
            let is_first =
                sentence.start == 0 || text[..sentence.start].trim_end().ends_with(['-', '*']);
            if (is_listed && is_first || asks_for_something(words))
                && !is_a_choice(words)
                && !regex!(r"(?:apt|apt-get|pip3?) install").is_match(words)
            {
                for (range, packages) in named_in(words, lists_packages, subject) {
                    let span = document.source_of(
                        part,
                        sentence.start + range.start..sentence.start + range.end,
                    );
                    group.add(span, &words[range], packages);
                }
            }
        }
        if *is_listing {
            asks.extend(group.close(document));
            introduction = "";
        } else if !is_item {
            introduction = all.last().map_or("", |last| &text[last.clone()]);
        }
    }
    asks.extend(group.close(document));
    asks
}
