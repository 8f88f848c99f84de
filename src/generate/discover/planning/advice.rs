//! A procedure as a model proposes it, held to the same rules as one that was found. No I/O.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;

use super::candidate::Candidate;
use super::planned::{self, Planned, Role, Wording};
use crate::ecosystem::{self, Purpose, Subject};
use crate::fault::Quote;
use crate::generate::discover::reading::asks::{Ask, Wish};
use crate::generate::discover::reading::manual::{Manual, Page};
use crate::limits;
use crate::project::recipe::{Promise, Recipe, User};
use crate::text::day::Day;
use crate::text::shell;

/// As `prompts/add.md` asks for it.
#[derive(Deserialize)]
pub(crate) struct Advice {
    pub steps: Vec<AdvisedStep>,
    #[serde(default)]
    user: User,
    as_of: Option<Day>,
    #[serde(default)]
    placeholders: BTreeMap<String, String>,
    #[serde(default)]
    pub promises: Vec<Promise>,
    /// Why it gives up, if it has no steps.
    pub reason: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct AdvisedStep {
    file: Option<String>,
    line: usize,
    text: String,
    run: Option<String>,
    answer: Option<String>,
    input: Vec<String>,
    ready: Option<String>,
    /// A repair: a command that the documents lack, or one to stand in place of theirs.
    add: Option<String>,
    instead: Option<String>,
}

impl AdvisedStep {
    fn wording(&self, page: &Page) -> Result<Wording, String> {
        let Self {
            line,
            text,
            run,
            answer,
            ..
        } = self;
        let quote = Quote {
            line: *line,
            text: text.clone(),
            run: run.clone(),
            answer: answer.clone(),
            ..Quote::default()
        };
        let found = quote
            .find(&page.document, &page.document.commands())
            .map_err(|error| format!("{}: {error}", page.path))?;
        let item = page
            .items
            .iter()
            .find(|item| item.command.span() == found.span());
        Ok(match (run.clone(), answer.clone()) {
            (_, Some(template)) => Wording::Asked(Ask {
                passage: found,
                wish: Wish::Answer(template),
            }),
            (Some(template), None) => Wording::Asked(Ask {
                passage: found,
                wish: Wish::Other(template),
            }),
            (None, None) => Wording::Typed(found, item.cloned().map(Box::new)),
        })
    }

    fn planned(
        &self,
        manual: &Manual,
        first: &Arc<Page>,
        subject: &Subject<'_>,
        may_repair: bool,
    ) -> Result<Planned, String> {
        if !may_repair && (self.add.is_some() || self.instead.is_some()) {
            return Err(
                "the user allows no repairs, so `add` and `instead` cannot be used".to_owned(),
            );
        }
        let page = match &self.file {
            Some(path) => manual
                .page(path)
                .ok_or_else(|| format!("{path} is not one of the documents shown"))?,
            None => first,
        };
        let mut step = match &self.add {
            Some(command) if command.contains('\n') => {
                return Err("an added step is one line".to_owned());
            }
            Some(command) => Planned::added(page, command, subject),
            None => match self.wording(page)? {
                Wording::Asked(ask) => Planned::asked(page, ask, subject),
                typed => {
                    let parsed =
                        planned::parse(self.instead.as_ref().unwrap_or(&self.text).trim(), subject);
                    Planned::new(page, typed, parsed, Role::Main)
                }
            },
        };
        step.input.clone_from(&self.input);
        step.ready = self.ready.clone().or(step.ready);
        step.role = match step.parsed.purpose {
            Purpose::Blocking if step.ready.is_none() => Role::Use,
            _ => Role::Main,
        };
        Ok(step)
    }
}

impl Advice {
    /// The candidate, or what to tell the model. `known` are the packages that it may name.
    pub fn candidate(
        &self,
        manual: &Manual,
        base: &Recipe,
        subject: &Subject<'_>,
        may_repair: bool,
    ) -> Result<Candidate, String> {
        let first = manual.pages.first().ok_or("the project has no documents")?;
        if self.steps.len() > limits::STEPS {
            return Err(format!("there may be at most {} steps", limits::STEPS));
        }
        let steps = self
            .steps
            .iter()
            .map(|step| step.planned(manual, first, subject, may_repair));
        let steps = steps.collect::<Result<Vec<_>, _>>()?;
        let is_odd_answer = |(at, step): (usize, &AdvisedStep)| {
            step.answer.is_some()
                && (at == 0 || step.run.is_some() || step.ready.is_some() || !step.input.is_empty())
        };
        if self.steps.iter().enumerate().any(is_odd_answer) || self.placeholders.contains_key("") {
            return Err("an answer follows its command and has no run, ready or input, and a placeholder is not empty".to_owned());
        }
        if steps.last().is_some_and(|last| last.written().is_none()) {
            return Err("an added step has to stand before one of the documents' own".to_owned());
        }
        let filling = Recipe {
            placeholders: self.placeholders.clone(),
            ..base.clone()
        };
        let commands = steps.iter().flat_map(|step| {
            step.ready
                .as_deref()
                .into_iter()
                .chain([step.parsed.text()])
        });
        if let Some(name) = commands
            .flat_map(|command| unknown_packages(&filling.fill(command), manual, subject))
            .next()
        {
            return Err(format!(
                "neither the documents nor the packaging files name the package {}, so it is not fetched",
                shell::quote(&name)
            ));
        }
        let mut toolsets = steps
            .iter()
            .filter(|step| step.parsed.purpose.is_setup())
            .filter_map(|step| step.parsed.toolset);
        let usual = ecosystem::owner_of(subject.facts).usual_toolset();
        let toolset = toolsets
            .next_back()
            .or(usual)
            .ok_or("no step builds or installs the checkout")?;
        let base = Recipe {
            document: first.path.clone(),
            user: self.user,
            as_of: self
                .as_of
                .filter(|day| Some(*day) < base.as_of)
                .or(base.as_of),
            placeholders: self.placeholders.clone(),
            ..base.clone()
        };
        Ok(Candidate::new(base, steps, toolset))
    }
}

/// The names that `command` would send to a registry, and that a model may have made up. The
/// system's packages are looked up in a local index, so any may be named.
pub(crate) fn unknown_packages(
    command: &str,
    manual: &Manual,
    subject: &Subject<'_>,
) -> Vec<String> {
    let calls = ecosystem::calls(command);
    let asking = calls
        .iter()
        .filter(|call| call.intent.purpose != Purpose::SystemPackages);
    let names = asking
        .flat_map(|call| &call.intent.packages)
        .map(|package| ecosystem::normalize_name(&package.name));
    let texts = || {
        manual
            .pages
            .iter()
            .map(|page| &page.published)
            .chain(subject.facts.manifests().values())
    };
    let is_named = |name: &String| {
        let mut words = texts()
            .flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c)));
        ecosystem::COMMON_TOOLS.contains(&name.as_str())
            || words
                .any(|word| word.len() >= name.len() && ecosystem::normalize_name(word) == *name)
    };
    Vec::from_iter(names.filter(|name| !is_named(name)))
}
