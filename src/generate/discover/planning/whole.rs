//! From a route to the whole procedure: what a reader does before it, within it and after it. No I/O.

use std::collections::BTreeSet;
use std::sync::Arc;

use regex::regex;

use super::headings::other_matters;
use super::planned::{Planned, Role, Wording};
use super::route::Route;
use super::sequel::Sequel;
use crate::ecosystem::{Purpose, Service, Subject, software};
use crate::generate::discover::reading::asks::Wish;
use crate::generate::discover::reading::item::Item;
use crate::generate::discover::reading::manual::{Manual, Page};

/// The steps of `page` that install the system's packages, each a way to get what it names.
pub(crate) fn installs(page: &Arc<Page>, subject: &Subject<'_>) -> Vec<Planned> {
    let is_install = |item: &&Item| item.purpose == Purpose::SystemPackages;
    let typed = page
        .items
        .iter()
        .filter(is_install)
        .map(|item| Planned::typed(page, item, Role::Side));
    let asks = page
        .asks
        .iter()
        .filter(|ask| matches!(ask.wish, Wish::Software(_)));
    let all = typed.chain(asks.map(|ask| Planned::asked(page, ask.clone(), subject)));
    Vec::from_iter(all.filter(|step| !step.packages().is_empty()))
}

/// What `page` says to have before the commands at `end`.
fn prerequisites(page: &Arc<Page>, end: usize, subject: &Subject<'_>) -> Vec<Planned> {
    let is_wanted = |step: &Planned| {
        let is_choice = matches!(&step.wording, Wording::Typed(_, Some(item)) if item.is_optional);
        let is_placed =
            step.is_under(regex!("(?i)depend|requir|prereq|debian|ubuntu")) || step.offset() < end;
        is_placed && !is_choice && !step.is_under(other_matters()) && !step.is_for_tests()
    };
    let mut found = Vec::from_iter(installs(page, subject).into_iter().filter(is_wanted));
    // Further sections of commands are for other releases of the system.
    let typed_section = found
        .iter()
        .find(|step| step.wish().is_none())
        .map(Planned::section);
    found.retain(|step| step.wish().is_some() || Some(step.section()) == typed_section);
    found
}

/// The clone and the environment that an earlier page begins with, where `route` has none.
fn opening(page: &Arc<Page>, end: usize, route: &Route) -> Vec<Planned> {
    let lacks = |purposes: &[Purpose]| {
        !route
            .steps
            .iter()
            .any(|step| purposes.iter().any(|purpose| step.has(*purpose)))
    };
    let before = || {
        page.items
            .iter()
            .filter(|item| item.command.span().start < end)
    };
    let mut found = Vec::new();
    for pair in [
        [Purpose::Clone, Purpose::Enter],
        [Purpose::CreateEnvironment, Purpose::Activate],
    ] {
        let Some(first) = before()
            .find(|item| item.has(pair[0]) && item.purpose.is_setup())
            .filter(|_| lacks(&pair))
        else {
            continue;
        };
        let is_fit = |item: &&Item| {
            item.toolset.is_none_or(|own| own == route.toolset)
                && (pair[0] == Purpose::Clone || route.toolset.uses_environments)
        };
        let second = before().find(|item| {
            item.purpose == pair[1] && item.command.span().start > first.command.span().start
        });
        let is_complete = first.has(pair[1]) || second.is_some();
        let both = [first]
            .into_iter()
            .chain(second.filter(|_| !first.has(pair[1])));
        found.extend(
            both.filter(|_| is_complete && is_fit(&first))
                .map(|item| Planned::typed(page, item, Role::Side)),
        );
    }
    found.sort_by_key(Planned::offset);
    found
}

/// What the pages on the way to the route's own, and those that they refer to, ask for first.
fn prelude(
    manual: &Manual,
    page: &Arc<Page>,
    route: &Route,
    subject: &Subject<'_>,
) -> Vec<Planned> {
    let route_end = route
        .steps
        .last()
        .map_or(0, |step| step.command.span().start);
    let way = manual.way_to(&page.path);
    let mut steps = Vec::new();
    for (at, path) in way.iter().enumerate() {
        let Some(here) = manual
            .page(path)
            .filter(|_| *path != page.path)
            .or(Some(page))
        else {
            continue;
        };
        let onward = here
            .links
            .iter()
            .find(|link| link.file() == way.get(at + 1).copied() && at + 1 < way.len());
        let end = onward.map_or(route_end, |link| link.offset);
        let is_about_needs = |words: &str| regex!("depend|requir|prereq").is_match(words);
        for link in here
            .links
            .iter()
            .filter(|link| link.offset < end && is_about_needs(&link.words))
        {
            let linked = link
                .file()
                .filter(|file| !way.contains(file))
                .and_then(|file| manual.page(file));
            steps.extend(
                linked
                    .into_iter()
                    .flat_map(|linked| prerequisites(linked, 0, subject)),
            );
        }
        steps.extend(prerequisites(here, end, subject));
        if onward.is_some() {
            steps.extend(opening(here, end, route));
        }
    }
    steps
}

/// Leaves out what is done twice. A list in words gives way to the command that installs it.
fn without_repeats(steps: Vec<Planned>, subject: &Subject<'_>) -> Vec<Planned> {
    let typed = steps.iter().filter(|step| step.wish().is_none());
    let mut installed =
        BTreeSet::from_iter(typed.clone().flat_map(Planned::packages).map(str::to_owned));
    let (has_command, mut started) = (
        !installed.is_empty(),
        Vec::from_iter(typed.clone().flat_map(Planned::services)),
    );
    // Where a command installs the server, the sentence only leads up to that.
    let servers = installed.iter().flat_map(|package| {
        software::successors(package)
            .into_iter()
            .chain([package.clone()])
    });
    started.extend(servers.filter_map(|package| Service::in_package(&package)));
    let makes_a_database = typed
        .clone()
        .any(|step| regex!("(?i)createdb|create database").is_match(step.parsed.text()));
    let mut kept: Vec<Planned> = Vec::new();
    for mut step in steps {
        if let Wording::Asked(ask) = &step.wording
            && let Wish::Software(named) = &ask.wish
        {
            let is_wanted = |(_, packages): &&(String, String)| match Service::in_package(packages)
            {
                Some(service) => {
                    !started.contains(&service)
                        && !kept.iter().any(|step| step.services().contains(&service))
                }
                None => {
                    (!has_command || step.is_for_tests())
                        && !packages
                            .split(' ')
                            .all(|package| installed.contains(package))
                }
            };
            let mut ask = ask.clone();
            ask.wish = Wish::Software(named.iter().filter(is_wanted).cloned().collect());
            if ask.wish.packages().is_empty() {
                continue;
            }
            installed.extend(ask.wish.packages().into_iter().map(str::to_owned));
            step = Planned::asked(&step.page, ask, subject);
        }
        let is_database = |step: &Planned| matches!(step.wish(), Some(Wish::Database(_)));
        // A second kind of database is one to choose instead.
        let is_in_postgresql = |step: &Planned| step.parsed.text().contains("-u postgres");
        let is_rival = |earlier: &Planned| {
            is_database(earlier) && is_in_postgresql(earlier) != is_in_postgresql(&step)
        };
        let is_done = is_database(&step) && (makes_a_database || kept.iter().any(is_rival));
        if !is_done && !kept.iter().any(|earlier| earlier.is_same_as(&step)) {
            kept.push(step);
        }
    }
    kept
}

/// Takes in the environment that a sentence asks for above the first install, where no command makes one.
fn with_asked_environment(steps: &mut Vec<Planned>, route: &Route, subject: &Subject<'_>) {
    let goes_without = |step: &Planned| {
        step.parsed.has(Purpose::CreateEnvironment)
            || step.parsed.has(Purpose::Activate)
            || step.packages().iter().any(|name| {
                regex!("^python3?-").is_match(name)
                    && !regex!("-(?:dev|pip|venv|virtualenv)$").is_match(name)
            })
    };
    let installs =
        |step: &Planned| step.parsed.uses(route.toolset) && step.parsed.purpose.is_setup();
    let Some(at) = steps
        .iter()
        .position(installs)
        .filter(|_| route.toolset.is_piecemeal && !steps.iter().any(goes_without))
    else {
        return;
    };
    let (first, page) = (&steps[at], &steps[at].page);
    let asked = page.asks.iter().rfind(|ask| {
        matches!(ask.wish, Wish::Environment(_))
            && ask.passage.span().start < first.offset()
            && page.document.section(&ask.passage) == first.section()
    });
    let step = asked.map(|ask| Planned::asked(page, ask.clone(), subject));
    steps.splice(at..at, step);
}

/// A reader reads a section before following it, so what it asks for comes before its commands.
fn with_needs_first(steps: &mut [Planned]) {
    for at in 0..steps.len() {
        if matches!(
            steps[at].wish(),
            Some(Wish::Software(_) | Wish::Database(_))
        ) {
            let is_database = matches!(steps[at].wish(), Some(Wish::Database(_)));
            let needs_it = |step: &Planned| {
                let is_near =
                    step.page.path == steps[at].page.path && step.section() == steps[at].section();
                is_near
                    && step.wish().is_none()
                    && (!is_database || matches!(step.role, Role::Test | Role::Use))
            };
            if let Some(first) = steps[..at].iter().position(needs_it) {
                steps[first..=at].rotate_right(1);
            }
        }
    }
}

pub(crate) fn whole(
    manual: &Manual,
    page: &Arc<Page>,
    route: &Route,
    subject: &Subject<'_>,
) -> Vec<Planned> {
    let is_snippet = |item: &Item| {
        let mut snippets = page
            .asks
            .iter()
            .filter(|ask| matches!(ask.wish, Wish::File(_)));
        snippets.any(|ask| ask.passage.span().contains(&item.command.span().start))
    };
    let planned = |item: &Item| {
        let is_main = item.command.line() == route.anchor || item.purpose == Purpose::Build;
        Planned::typed(page, item, if is_main { Role::Main } else { Role::Side })
    };
    let own = Vec::from_iter(
        route
            .steps
            .iter()
            .filter(|item| !is_snippet(item))
            .map(planned),
    );
    let mut steps = prelude(manual, page, route, subject);
    // Another section's commands are in place; those of the route's own keep their order.
    steps.retain(|step| {
        step.wish().is_some()
            || !own
                .iter()
                .any(|other| other.page.path == step.page.path && other.section() == step.section())
    });
    steps.extend(Sequel::follow(manual, page, own, route, subject));
    let mut steps = without_repeats(steps, subject);
    with_needs_first(&mut steps);
    with_asked_environment(&mut steps, route, subject);
    // A folder or a variable that no later step uses, far from the route, is for something else.
    let is_left_over = |step: &mut Planned| {
        let only_prepares = step
            .parsed
            .calls
            .iter()
            .all(|call| matches!(call.tool.as_str(), "cd" | "export" | "mkdir"));
        only_prepares
            && step.wish().is_none()
            && !route
                .steps
                .iter()
                .any(|own| own.command.span().start == step.offset())
    };
    while steps.pop_if(is_left_over).is_some() {}
    steps.truncate(crate::limits::STEPS / 2);
    steps
}
