//! Finds a check by trying commands in the environment that the steps made.
//!
//! A check has two halves. The first uses what was installed or built, and so fails when no step
//! has run; the second runs the tests, if any can be made to pass. Promises ask for the rest.

use async_trait::async_trait;

use regex::regex;

use crate::ecosystem::promises::{self, FoundPromise, Running};
use crate::ecosystem::{self, CheckSearch, FoundCheck, Interrupted, Probe, Purpose, Subject};
use crate::execute::Episode;
use crate::generate::discover::planning::candidate::Candidate;
use crate::generate::discover::planning::draft;
use crate::generate::discover::planning::planned::{Planned, Role};
use crate::generate::discover::reading::item::parsed;
use crate::project::recipe::{Check, Promise};
use crate::sandbox::Trouble;
use crate::text::patterns::captures;
use crate::text::shell::quote;

struct EpisodeProbe<'a> {
    episode: &'a mut Episode,
    folder: &'a str,
    trouble: Option<Trouble>,
}

impl EpisodeProbe<'_> {
    fn unless_interrupted<T>(self, found: Result<T, Interrupted>) -> Result<T, Trouble> {
        found.map_err(|Interrupted| self.trouble.expect("only trouble interrupts"))
    }
}

#[async_trait]
impl Probe for EpisodeProbe<'_> {
    async fn run(&mut self, command: &str, seconds: u32) -> Result<(i32, String), Interrupted> {
        self.episode
            .probe(
                &format!("cd {} || exit\n{command}", quote(self.folder)),
                seconds,
            )
            .await
            .map_err(|trouble| {
                self.trouble = Some(trouble);
                Interrupted
            })
    }
}

fn strongest_first(usage: Option<FoundCheck>, tests: Option<FoundCheck>) -> Vec<Check> {
    let checks = match (usage, tests) {
        (Some(usage), Some(tests)) => vec![
            FoundCheck {
                run: format!("{} && {}", usage.run, tests.run),
                ..tests
            },
            usage,
        ],
        (usage, tests) => Vec::from_iter(usage.into_iter().chain(tests)),
    };
    Vec::from_iter(checks.into_iter().map(|FoundCheck { run, expect }| Check {
        run,
        expect,
        ..Check::default()
    }))
}

/// The paths of the addresses on this machine that the steps' documents give.
fn local_paths(candidate: &Candidate) -> Vec<String> {
    let address = regex!(r"https?://(?:localhost|127\.0\.0\.1|0\.0\.0\.0):\d+(/[\w/-]+)");
    let servers = candidate.steps.iter().filter(|step| step.port.is_some());
    let mut paths =
        Vec::from_iter(servers.flat_map(|step| captures(address, &step.page.published)));
    paths.dedup();
    paths
}

async fn search(
    probe: &mut EpisodeProbe<'_>,
    subject: &Subject<'_>,
    candidate: &Candidate,
    stored: Option<Vec<FoundPromise>>,
) -> Result<Vec<Check>, Interrupted> {
    let steps = &candidate.steps;
    let running = Running {
        services: &Vec::from_iter(steps.iter().flat_map(Planned::services)),
        servers: &Vec::from_iter(
            steps
                .iter()
                .filter_map(|step| Some((step.port?, step.parsed.calls.last()?.tool.as_str()))),
        ),
        paths: &local_paths(candidate),
        commands: &Vec::from_iter(steps.iter().map(|step| step.parsed.text())).join("\n"),
        has_installed: steps
            .iter()
            .any(|step| step.parsed.has(Purpose::InstallBuilt)),
    };
    let stored = match stored {
        Some(before_the_tests) => before_the_tests,
        None => promises::of_stored_data(probe).await?,
    };
    let promised = promises::all(probe, stored, &running).await?;
    let tested = steps
        .iter()
        .filter(|step| step.role == Role::Test)
        .map(|step| &step.parsed);
    let mut documented = Vec::from_iter(tested.chain(parsed(&candidate.tests)));
    documented.dedup_by_key(|step| step.text());
    let mut search = CheckSearch {
        probe,
        passed_count: ecosystem::passed_count,
        subject,
        nested_in: None,
        toolset: candidate.toolset,
        steps: &draft::parsed(steps),
        documented: &documented,
    };
    let (usage, tests) = ecosystem::find_halves(&mut search).await?;
    let usage = usage.or_else(|| {
        promised.first().map(|promise| FoundCheck {
            expect: None,
            ..promise.check.clone()
        })
    });
    let mut checks = strongest_first(usage, tests);
    for FoundPromise {
        goal,
        check: FoundCheck { run, expect },
    } in promised
    {
        let promise = Promise { goal, run, expect };
        checks
            .iter_mut()
            .for_each(|check| check.promises.push(promise.clone()));
    }
    Ok(checks)
}

/// The checks that pass once the candidate's steps have run, the strongest first. The user's `given` check needs no search.
pub(crate) async fn find(
    episode: &mut Episode,
    subject: &Subject<'_>,
    candidate: &Candidate,
    stored: Option<Vec<FoundPromise>>,
    given: Option<&Check>,
) -> Result<Vec<Check>, Trouble> {
    if let Some(check) = given {
        return Ok(vec![check.clone()]);
    } else if !episode.begin_check().await? {
        return Ok(Vec::new());
    }
    let mut probe = EpisodeProbe {
        episode,
        folder: ".",
        trouble: None,
    };
    let found = search(&mut probe, subject, candidate, stored).await;
    probe.unless_interrupted(found)
}

/// What the databases hold by now, for an episode whose shell may be in any folder.
pub(crate) async fn stored_data(
    episode: &mut Episode,
    root: &str,
) -> Result<Vec<FoundPromise>, Trouble> {
    let mut probe = EpisodeProbe {
        episode,
        folder: root,
        trouble: None,
    };
    let found = promises::of_stored_data(&mut probe).await;
    probe.unless_interrupted(found)
}
