//! A step that is worth trying, and where in the documents it comes from. No I/O.

use std::sync::Arc;

use crate::ecosystem::{self, ParsedStep, Purpose, Service, Subject};
use crate::fault::Quote;
use crate::generate::discover::reading::asks::{Ask, Wish};
use crate::generate::discover::reading::item::Item;
use crate::generate::discover::reading::manual::Page;
use crate::text::document::Command;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// The procedure is nothing without it.
    Main,
    /// It is left out if it fails, as are the next two.
    Side,
    /// It may be slow.
    Test,
    /// It runs the project, and may turn out to be a server.
    Use,
}

#[derive(Clone)]
pub(crate) enum Wording {
    /// A command of the page, with the item that routes know it as if they do.
    Typed(Command, Option<Box<Item>>),
    /// A sentence or a snippet.
    Asked(Ask),
    /// A repair, which goes in front of the next step's command.
    Added,
}

#[derive(Clone)]
pub(crate) struct Planned {
    pub page: Arc<Page>,
    pub wording: Wording,
    /// What it runs. For a typed step, other than it says only after a repair.
    pub parsed: ParsedStep,
    /// A sentence as a repair has it read.
    pub reworded: Option<String>,
    pub role: Role,
    /// It stands in a block of the set-up, and so is no mere example.
    pub is_among_set_up: bool,
    pub input: Vec<String>,
    pub ready: Option<String>,
    /// On which its own server listens.
    pub port: Option<u16>,
    /// The step that it was put in for, if that one was left out after all.
    pub made_for: Option<Arc<Planned>>,
}

pub(crate) fn parse(command: &str, subject: &Subject<'_>) -> ParsedStep {
    ecosystem::parse_step(
        Command::of_text(command),
        subject,
        ecosystem::owner_of(subject.facts),
    )
}

impl Planned {
    pub fn new(page: &Arc<Page>, wording: Wording, parsed: ParsedStep, role: Role) -> Self {
        let mut step = Self {
            page: Arc::clone(page),
            wording,
            parsed,
            role,
            reworded: None,
            is_among_set_up: false,
            input: Vec::new(),
            ready: None,
            port: None,
            made_for: None,
        };
        let probes = Vec::from_iter(step.services().iter().map(|service| service.ready));
        step.ready = (!probes.is_empty()).then(|| probes.join(" && "));
        step
    }

    pub fn typed(page: &Arc<Page>, item: &Item, role: Role) -> Self {
        let wording = Wording::Typed(item.command.clone(), Some(Box::new(item.clone())));
        Self::new(page, wording, ParsedStep::clone(item), role)
    }

    pub fn asked(page: &Arc<Page>, ask: Ask, subject: &Subject<'_>) -> Self {
        let text = ask.passage.text().to_owned();
        Self::asked_as(page, ask, text, subject)
    }

    /// `text` is what the passage should say.
    pub fn asked_as(page: &Arc<Page>, ask: Ask, text: String, subject: &Subject<'_>) -> Self {
        let command = match ask.wish {
            Wish::Answer(_) => ":".to_owned(),
            _ => Quote::command_of(&ask.wish.template(), &text),
        };
        Self {
            reworded: (text != ask.passage.text()).then_some(text),
            ..Self::new(
                page,
                Wording::Asked(ask),
                parse(&command, subject),
                Role::Side,
            )
        }
    }

    pub fn added(page: &Arc<Page>, command: &str, subject: &Subject<'_>) -> Self {
        Self::new(page, Wording::Added, parse(command, subject), Role::Side)
    }

    /// Where its page has it.
    pub fn written(&self) -> Option<&Command> {
        match &self.wording {
            Wording::Typed(command, _) => Some(command),
            Wording::Asked(ask) => Some(&ask.passage),
            Wording::Added => None,
        }
    }

    pub fn wish(&self) -> Option<&Wish> {
        match &self.wording {
            Wording::Asked(ask) => Some(&ask.wish),
            _ => None,
        }
    }

    /// What it says to type at a prompt.
    pub fn answer(&self) -> Option<&str> {
        self.written()
            .filter(|_| matches!(self.wish(), Some(Wish::Answer(_))))
            .map(Command::text)
    }

    pub fn offset(&self) -> usize {
        self.written().map_or(0, |written| written.span().start)
    }

    pub fn section(&self) -> Option<usize> {
        self.page.document.section(self.written()?)
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.page.path == other.page.path
            && self.offset() == other.offset()
            && self.written().is_some()
    }

    /// Whether a heading above it matches, the page's title aside.
    pub fn is_under(&self, pattern: &regex::Regex) -> bool {
        let headings = Vec::from_iter(
            self.written()
                .into_iter()
                .flat_map(|written| self.page.document.headings(written)),
        );
        headings[..headings.len().saturating_sub(1).max(headings.len().min(1))]
            .iter()
            .any(|title| pattern.is_match(title))
    }

    pub fn is_for_tests(&self) -> bool {
        self.is_under(regex::regex!("(?i)test"))
    }

    /// The system's packages that it installs.
    pub fn packages(&self) -> Vec<&str> {
        let calls = self
            .parsed
            .calls
            .iter()
            .filter(|call| call.intent.purpose == Purpose::SystemPackages);
        Vec::from_iter(
            calls
                .flat_map(|call| &call.intent.packages)
                .map(|package| package.word.value.as_str()),
        )
    }

    /// The system's servers that it starts.
    pub fn services(&self) -> Vec<&'static Service> {
        Vec::from_iter(self.parsed.calls.iter().filter_map(Service::started_by))
    }

    /// As `README.md:12: make`.
    pub fn place(&self) -> String {
        let line = self
            .written()
            .map_or(String::new(), |written| format!(":{}", written.line()));
        format!("{}{line}: {}", self.page.path, self.parsed.text())
    }
}
