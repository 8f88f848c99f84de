//! The sentences and snippets of a document that ask a reader to do something. No I/O.

mod requirements;

use std::ops::Range;

use regex::{Regex, regex};

use crate::ecosystem::services::Database;
use crate::ecosystem::{Service, Subject, debian, new_environment, software};
use crate::fault::Quote;
use crate::text::document::{Command, Document};
use crate::text::shell::quote;

/// The most paragraphs and listings of a document that are read for what they ask.
const MOST_PARTS: usize = 3000;
const MOST_SNIPPET_LINES: usize = 60;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Wish {
    /// Each with the document's words for it, and Debian's packages.
    Software(Vec<(String, String)>),
    /// The others hold a step's `run` or `answer`.
    Database(String),
    File(String),
    Environment(String),
    Other(String),
    Answer(String),
}

#[derive(Clone, Debug)]
pub(crate) struct Ask {
    pub passage: Command,
    pub wish: Wish,
}

fn slot(words: &str) -> String {
    format!("{{{{{words}}}}}")
}

impl Wish {
    pub fn packages(&self) -> Vec<&str> {
        match self {
            Self::Software(named) => {
                Vec::from_iter(named.iter().flat_map(|(_, packages)| packages.split(' ')))
            }
            _ => Vec::new(),
        }
    }

    /// Debian starts a server when it is installed, which a container does not.
    pub fn services(&self) -> Vec<&'static Service> {
        Vec::from_iter(self.packages().into_iter().filter_map(Service::in_package))
    }

    /// The step's command, with slots for the words of its passage.
    pub fn template(&self) -> String {
        match self {
            Self::Software(named) => {
                let slots = named
                    .iter()
                    .map(|(words, packages)| match words == packages {
                        true => slot(words),
                        false => slot(&format!("{words} = {packages}")),
                    });
                let install = debian::install(&Vec::from_iter(slots).join(" "));
                let starts = self.services().into_iter().map(Service::start);
                Vec::from_iter([install].into_iter().chain(starts)).join(" && ")
            }
            Self::Database(template)
            | Self::Other(template)
            | Self::File(template)
            | Self::Environment(template)
            | Self::Answer(template) => template.clone(),
        }
    }
}

fn sentences(text: &str) -> Vec<Range<usize>> {
    let ends = regex!(r"[^.]{3}[.!?]\s+[A-Z`*]|\n[-*•] ")
        .find_iter(text)
        .map(|end| text.floor_char_boundary(end.end() - 1));
    let bounds = Vec::from_iter([0].into_iter().chain(ends).chain([text.len()]));
    Vec::from_iter(bounds.windows(2).map(|pair| pair[0]..pair[1]))
}

fn asks_for_something(text: &str) -> bool {
    regex!(r"(?i)\b(?:need|requir|depend|prerequisite|install(?:ed)?\b|must\b|make sure|ensure|start\b|running|should have)").is_match(text)
}

pub(crate) fn is_a_choice(text: &str) -> bool {
    regex!(
        r"(?i)optional|recommend|additional|alternativ|either|one of|\bonly (?:when|if|needed|required)|\bif (?:you|this|building|using)|\bwhen (?:built|compiled)|\benable[ds]?\b|\bno (?:\w+ )?dependenc|(?:not|n't|no longer) (?:\w+ )?(?:need|requir|depend)|bundled|docker|fedora|rhel|centos|brew\b|mac ?os|windows|production"
    )
    .is_match(text)
}

/// Whether the headings above leave it to the reader's taste or system.
fn is_set_aside(document: &Document, part: &Command) -> bool {
    let aside = regex!(
        r"(?i)^for (?:the )?(?:postgres|mysql|maria)|optional|docker|windows|mac ?os|os ?x|fedora|centos|rhel|arch ?linux|alpine|bsd|deploy|production|troubleshoot|faq|change|release|cross|documentation|\bdocs\b"
    );
    let headings = Vec::from_iter(document.headings(part));
    let below_title = &headings[..headings.len().saturating_sub(1)];
    below_title
        .iter()
        .copied()
        .chain(document.tabs(part))
        .any(|title| aside.is_match(title))
}

/// The first group of `pattern` that matched.
fn marked<'a>(pattern: &Regex, text: &'a str) -> Option<regex::Match<'a>> {
    pattern.captures(text)?.iter().skip(1).flatten().next()
}

fn servers_in(text: &str) -> Vec<&'static Service> {
    let mentions = software::mentions(text).into_iter();
    let mut servers =
        Vec::from_iter(mentions.filter_map(|mention| Service::in_package(&mention.packages)));
    servers.dedup();
    servers
}

/// `on_the_page` are the servers to choose from if the sentence names none.
fn database(sentence: &str, on_the_page: &[&'static Service]) -> Option<(Range<usize>, Wish)> {
    let name = marked(
        regex!(
            r"(?i)database\s+(?:(?:called|named)\s+[`*\x22']*|[`*\x22']+)([\w-]+)|[`*]([\w-]+)[`*]+\s+database"
        ),
        sentence,
    )?;
    let owner = marked(
        regex!(r"(?i)(?:owned by|user|role)\s+(?:(?:called|named)\s+)?[`*\x22']+([\w-]+)"),
        sentence,
    );
    let password = marked(
        regex!(r"(?i)password\s+(?:(?:is|of)\s+)?[`*\x22']+([^\s`*\x22']+)"),
        sentence,
    );
    let is_asked = regex!(r"(?i)creat|need|requir|against|exist|make|set up").is_match(sentence);
    let engines = servers_in(sentence)
        .into_iter()
        .chain(on_the_page.iter().copied());
    let slots = [Some(name), owner, password].map(|found| found.map(|found| slot(found.as_str())));
    let described = Database {
        name: slots[0].as_ref()?,
        owner: slots[1].as_deref(),
        password: slots[2].as_deref(),
    };
    let template = engines
        .filter_map(|service| service.create(&described))
        .next();
    let found = || [Some(name), owner, password].into_iter().flatten();
    let span = found().map(|found| found.start()).min()?..found().map(|found| found.end()).max()?;
    Some((
        span,
        Wish::Database(
            template.filter(|_| is_asked && !sentence.to_lowercase().contains("sqlite"))?,
        ),
    ))
}

/// For SQL that makes a user or a database. `lead` are the words before it.
fn statements(text: &str, lead: &str, on_the_page: &[&'static Service]) -> Option<Wish> {
    let makes_them =
        regex!(r"\A\s*(?:[a-z]*(?:=#|>) )?(?i:create (?:user|role|database)) [^<\[{]*;\s*\z");
    if !makes_them.is_match(text) || is_a_choice(lead) {
        return None;
    }
    let mut engines = servers_in(lead)
        .into_iter()
        .rev()
        .chain(on_the_page.iter().copied());
    engines
        .find_map(|service| service.execute(&slot("")))
        .map(Wish::Database)
}

fn inline_statements(
    sentence: &str,
    on_the_page: &[&'static Service],
) -> Option<(Range<usize>, Wish)> {
    let code = marked(regex!(r"`((?i:create) [^`]+)`"), sentence)?;
    let wish = statements(code.as_str(), &sentence[..code.start()], on_the_page)?;
    Some((code.range(), wish))
}

fn variable(sentence: &str) -> Option<(Range<usize>, Wish)> {
    let pattern = regex!(
        r"(?:(?i:set|point|export)\b[^`.]*(?::envvar:)?`+\$?([A-Z][A-Z0-9_]+)`+[^`.]*?\b(?:to|at)|`+([A-Z][A-Z0-9_]+)`+[^`.]*\bset to)\s+`+([^`{}<>$~]+)`"
    );
    let found = pattern.captures(sentence)?;
    let (name, value) = (found.get(1).or(found.get(2))?, found.get(3)?);
    let template = format!("export {}={}", slot(name.as_str()), slot(value.as_str()));
    Some((name.start()..value.end(), Wish::Other(template)))
}

fn environment(sentence: &str) -> Option<(Range<usize>, Wish)> {
    let asked = regex!(
        r"(?i)\b(?:create|make|set ?up)(?: and activate)? (?:an?|your) (?:\w+ ){0,2}?[`\[*]*(virtual ?env(?:ironment)?|venv)"
    );
    let name = marked(asked, sentence)?;
    let template = new_environment(&slot(&format!("{} = venv", name.as_str())));
    Some((name.range(), Wish::Environment(template)))
}

fn answers(sentence: &str) -> Vec<(Range<usize>, Wish)> {
    let is_about_a_prompt = regex!(r"(?i)\b(?:prompt|ask)").is_match(sentence);
    let typed =
        regex!(r"(?i)\b(?:answer|enter|type|choose|select|reply|say)\b[^`.]{0,20}`+([^`{}]+)`")
            .captures_iter(sentence);
    let typed = typed
        .filter_map(|found| found.get(1))
        .filter(|_| is_about_a_prompt);
    Vec::from_iter(typed.map(|found| (found.range(), Wish::Answer(slot(found.as_str())))))
}

fn snippet(document: &Document, listing: &Command, subject: &Subject<'_>) -> Option<Ask> {
    let lead = document.lead(listing);
    let verb = marked(
        regex!(r"(?i)\b(create|put|save|write|add|append|place|paste)\b"),
        lead,
    )?
    .as_str()
    .to_lowercase();
    let named = regex!(
        r"(?:^|[\s`*\x22'])((?:[~.\w-]*/)*(?:\.env[\w.]*|[\w.-]+\.(?:ini|cfg|conf|toml|ya?ml|json|txt|env|py|properties)))\b"
    );
    let path = marked(named, lead)?.as_str();
    let commands = document.commands_within(listing);
    let is_shell = commands
        .iter()
        .any(|command| !regex!(r"^(?:export )?\w+ ?=").is_match(command.text()));
    let appends = matches!(verb.as_str(), "add" | "append");
    let exists = subject.facts.has_file(path);
    // Code to add to a program of the reader's own.
    let is_for_another_project =
        appends && !exists && (path.ends_with(".py") || lead.to_lowercase().contains("your"));
    if is_shell
        || is_a_choice(lead)
        || is_for_another_project
        || exists && !appends
        || listing.text().lines().count() > MOST_SNIPPET_LINES
    {
        return None;
    }
    let word = |path: &str| {
        path.strip_prefix("~/")
            .map_or_else(|| quote(path), |rest| format!("~/{}", quote(rest)))
    };
    let sudo = if path.starts_with('/') { "sudo " } else { "" };
    let folder = path.rsplit_once('/').map_or(String::new(), |(folder, _)| {
        format!("{sudo}mkdir -p {} && ", word(&format!("{folder}/")))
    });
    let write = format!(
        "{sudo}tee {}{} >/dev/null",
        if appends { "-a " } else { "" },
        word(path)
    );
    let template = format!("{folder}printf '%s\\n' {} | {write}", slot(""));
    Some(Ask {
        passage: listing.clone(),
        wish: Wish::File(template),
    })
}

/// In the document's order. No two overlap.
pub(crate) fn find(document: &Document, subject: &Subject<'_>) -> Vec<Ask> {
    let (paragraphs, listings) = (document.paragraphs(), document.listings());
    let mut parts = Vec::from_iter(
        paragraphs
            .into_iter()
            .map(|part| (part, false))
            .chain(listings.into_iter().map(|part| (part, true))),
    );
    parts.sort_by_key(|(part, _)| part.span().start);
    parts.truncate(MOST_PARTS);
    let (mut asks, servers) = (Vec::new(), servers_in(document.text()));
    for (part, is_listing) in parts
        .iter()
        .filter(|(part, _)| !is_set_aside(document, part))
    {
        if *is_listing {
            let sql = statements(part.text(), document.lead(part), &servers);
            let sql = sql.map(|wish| Ask {
                passage: part.clone(),
                wish,
            });
            asks.extend(sql.or_else(|| snippet(document, part, subject)));
            continue;
        }
        for sentence in sentences(part.text()) {
            let words = &part.text()[sentence.clone()];
            let wishes = database(words, &servers)
                .into_iter()
                .chain(inline_statements(words, &servers))
                .chain(variable(words))
                .chain(environment(words))
                .chain(answers(words));
            asks.extend(
                wishes
                    .filter(|_| !is_a_choice(words))
                    .filter_map(|(range, wish)| {
                        let span = document.source_of(
                            part,
                            sentence.start + range.start..sentence.start + range.end,
                        );
                        Some(Ask {
                            passage: document.passage(span)?,
                            wish,
                        })
                    }),
            );
        }
    }
    asks.extend(requirements::find(document, &parts, subject));
    asks.retain(|ask| Quote::follows(&ask.wish.template(), ask.passage.text()));
    asks.sort_by_key(|ask| ask.passage.span().start);
    asks.dedup_by(|later, earlier| later.passage.span().start < earlier.passage.span().end);
    asks
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ecosystem::Facts;
    use crate::text::document::Format;

    fn templates(text: &str) -> Vec<String> {
        let document = Document::parse(format!("# Kelp\n\n{text}\n"), Format::Markdown).unwrap();
        let subject = Subject {
            name: "kelp",
            facts: &Facts::default(),
        };
        Vec::from_iter(
            find(&document, &subject)
                .iter()
                .map(|ask| ask.wish.template()),
        )
    }

    #[test]
    fn software_is_found_in_sentences_and_lists_unless_it_is_a_choice() {
        for (text, packages) in [
            (
                "You need OpenSSL or GnuTLS, and `libfoo-dev`.",
                "{{OpenSSL = libssl-dev}} {{libfoo-dev}}",
            ),
            (
                "It depends on:\n\n* zlib 1.2\n* (optional) c-ares\n* [Libevent][1]",
                "{{zlib = zlib1g-dev}} {{Libevent = libevent-dev}}",
            ),
            (
                "These packages are needed:\n\n- m4\n- gperf",
                "{{m4}} {{gperf}}",
            ),
            (
                "Redis must be running.",
                "{{Redis = redis-server}} && sudo service redis-server start",
            ),
        ] {
            assert_eq!(
                templates(text),
                [format!("sudo apt-get install -y {packages}")]
            );
        }
        for text in [
            "It is faster than Redis.",
            "Optional needs:\n\n* zlib",
            "It does not need OpenSSL.",
            "It needs a database: SQLite, PostgreSQL, or MySQL.",
            "## macOS\n\nInstall zlib.",
            "You need libkelp.",
        ] {
            assert_eq!(templates(text), [""; 0], "{text}");
        }
    }

    #[test]
    fn databases_variables_snippets_and_answers_are_asked_for() {
        for (text, part) in [
            (
                "Create a PostgreSQL database named `tides`, owned by `clerk`.",
                "createdb --owner {{clerk}} {{tides}}",
            ),
            (
                "Set the `KELP_MODE` variable to `dev`.",
                "export {{KELP_MODE}}={{dev}}",
            ),
            (
                "Save this as `etc/kelp.ini`:\n\n```ini\n[a]\nb = 1\n```",
                "mkdir -p etc/ && printf '%s\\n' {{}} | tee etc/kelp.ini",
            ),
            (
                "Create a new virtual environment first.",
                "python -m {{virtual environment = venv}} .venv",
            ),
            (
                "In PostgreSQL, run:\n\n```sql\nCREATE USER clerk;\nCREATE DATABASE tides;\n```",
                "| sudo -u postgres psql",
            ),
            ("For MySQL: `CREATE DATABASE tides;`", "| sudo mariadb"),
            ("When it asks for a backend, answer `memory`.", "{{memory}}"),
        ] {
            let found = templates(text);
            assert!(found.len() == 1 && found[0].contains(part), "{found:?}");
        }
        assert_eq!(
            templates("Add this to your `settings.py`:\n\n```python\nAPPS = [1]\n```"),
            [""; 0]
        );
    }
}
