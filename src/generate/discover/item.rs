//! A document's commands, each with what it is for and what the prose around it says. No I/O.

use std::ops::Deref;

use regex::regex;

use crate::ecosystem::{self, ParsedStep, Purpose, Subject};
use crate::text::document::{Command, Document};

/// A command in its place in a document.
#[derive(Clone, Debug)]
pub(crate) struct Item {
    step: ParsedStep,
    pub(super) section: Option<usize>,
    pub(super) is_inline: bool,
    /// Its heading speaks of what the project needs.
    pub(super) is_prerequisite: bool,
    /// Its prose offers it as a choice.
    pub(super) is_optional: bool,
    /// Its prose sets it against what came before.
    pub(super) is_alternative: bool,
}

impl Deref for Item {
    type Target = ParsedStep;

    fn deref(&self) -> &ParsedStep {
        &self.step
    }
}

pub(super) fn parsed(items: &[Item]) -> Vec<&ParsedStep> {
    Vec::from_iter(items.iter().map(|item| &item.step))
}

/// What the headings above a command rule out.
fn purpose_by_heading(document: &Document, command: &Command) -> Option<Purpose> {
    let rules = [
        (
            regex!(
                r"windows|mac ?os|os ?x|\bmac\b|android|\bios\b|mingw|cygwin|fedora|centos|\barch\b|alpine|cross.?compil"
            ),
            regex!("linux|unix|ubuntu|debian|other"),
            Purpose::OtherSystem,
        ),
        (
            regex!(r"releas(e|ing)\b|deploy|publish"),
            regex!("install|build|source"),
            Purpose::Release,
        ),
        (
            regex!(r"\bdocs\b|(build|generat|writ)\w* (the )?documentation"),
            regex!("install"),
            Purpose::Upkeep,
        ),
    ];
    let heading = document.headings(command).next()?.to_lowercase();
    // The only heading is the title, which may have any word in it.
    document.headings(command).nth(1)?;
    rules
        .iter()
        .find(|(named, unless, _)| named.is_match(&heading) && !unless.is_match(&heading))
        .map(|(_, _, purpose)| *purpose)
}

/// Every command of the document with its purpose.
pub(crate) fn classify(document: &Document, subject: &Subject<'_>) -> Vec<Item> {
    let (owner, mut foreign_block) = (ecosystem::owner_of(subject.facts), None);
    let item = |command: Command| {
        let mut step = ecosystem::parse_step(command, subject, owner);
        let command = &step.command;
        if step.purpose == Purpose::OtherProject {
            foreign_block = Some(command.block());
        } else if step.purpose == Purpose::Clone {
            foreign_block = None;
        } else if foreign_block == Some(command.block()) {
            step.purpose = Purpose::OtherProject;
        } else if step.purpose <= Purpose::Test {
            step.purpose = purpose_by_heading(document, command).unwrap_or(step.purpose);
        }
        let names_needs = |heading: &str| {
            ["depend", "requir", "prereq", "ubuntu", "debian"]
                .iter()
                .any(|sign| heading.to_lowercase().contains(sign))
        };
        let is_prerequisite = document.headings(command).take(2).any(names_needs);
        let lead = document.lead(command).to_lowercase();
        let says = |signs: &[&str]| signs.iter().any(|sign| lead.contains(sign));
        let is_optional = says(&[
            "optional",
            "if you want",
            "if you wish",
            "if you plan",
            "gpu",
        ]);
        let is_alternative = lead.starts_with("or") && !lead.starts_with("ord")
            || says(&["alternatively", "from source", "instead"]);
        Item {
            is_optional,
            is_alternative,
            is_prerequisite,
            section: document.section(command),
            is_inline: document.is_inline(command),
            step,
        }
    };
    document.commands().into_iter().map(item).collect()
}
