//! Finds a check by trying commands in the environment that the steps made.
//!
//! A check has two halves. The first uses what was installed or built, and so fails when no step
//! has run; the second runs the tests, if any can be made to pass. Promises ask for the rest.

use async_trait::async_trait;

use regex::regex;

use super::draft;
use super::item::parsed;
use super::plan::Candidate;
use super::planned::Planned;
use crate::ecosystem::promises::{self, FoundPromise, Running};
use crate::ecosystem::{self, CheckSearch, FoundCheck, Interrupted, Probe, Purpose, Subject};
use crate::execute::Episode;
use crate::project::recipe::{Check, Promise};
use crate::sandbox::Trouble;
use crate::text::patterns::captures;

struct EpisodeProbe<'a> {
    episode: &'a mut Episode,
    trouble: Option<Trouble>,
}

#[async_trait]
impl Probe for EpisodeProbe<'_> {
    async fn run(&mut self, command: &str, seconds: u32) -> Result<(i32, String), Interrupted> {
        self.episode
            .probe(command, seconds)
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
) -> Result<Vec<Check>, Interrupted> {
    let steps = &candidate.steps;
    let running = Running {
        services: &Vec::from_iter(steps.iter().flat_map(Planned::services)),
        servers: &Vec::from_iter(steps.iter().filter_map(|step| Some((step.port?, step.parsed.calls.last()?.tool.as_str())))),
        paths: &local_paths(candidate),
        has_installed: steps
            .iter()
            .any(|step| step.parsed.has(Purpose::InstallBuilt)),
    };
    // Before the tests, which may leave databases of their own.
    let promised = promises::find(probe, &running).await?;
    let mut search = CheckSearch {
        probe,
        passed_count: ecosystem::passed_count,
        subject,
        nested_in: None,
        toolset: candidate.toolset,
        steps: &draft::parsed(steps),
        documented: &parsed(&candidate.tests),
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
pub(super) async fn find(
    episode: &mut Episode,
    subject: &Subject<'_>,
    candidate: &Candidate,
    given: Option<&Check>,
) -> Result<Vec<Check>, Trouble> {
    if let Some(check) = given {
        return Ok(vec![check.clone()]);
    } else if !episode.begin_check().await? {
        return Ok(Vec::new());
    }
    let mut probe = EpisodeProbe {
        episode,
        trouble: None,
    };
    match search(&mut probe, subject, candidate).await {
        Ok(checks) => Ok(checks),
        Err(Interrupted) => Err(probe.trouble.expect("only trouble interrupts")),
    }
}
