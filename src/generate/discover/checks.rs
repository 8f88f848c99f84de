//! Finds a check by trying commands in the environment that the steps made.
//!
//! A check has two halves. The first uses what was installed or built, and so fails when no step
//! has run; the second runs the tests, if any can be made to pass.

use async_trait::async_trait;

use super::item::{Item, parsed};
use super::route::Route;
use crate::ecosystem::{self, CheckSearch, FoundCheck, Interrupted, Probe, Subject};
use crate::execute::Episode;
use crate::project::recipe::Check;
use crate::sandbox::Trouble;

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

/// The checks that pass after `route`, the strongest first. `documented` are the document's test commands.
pub(super) async fn find(
    episode: &mut Episode,
    subject: &Subject<'_>,
    route: &Route,
    documented: &[Item],
) -> Result<Vec<Check>, Trouble> {
    let mut probe = EpisodeProbe {
        episode,
        trouble: None,
    };
    let mut search = CheckSearch {
        probe: &mut probe,
        passed_count: ecosystem::passed_count,
        subject,
        nested_in: None,
        toolset: route.toolset,
        steps: &parsed(&route.steps),
        documented: &parsed(documented),
    };
    ecosystem::find_halves(&mut search)
        .await
        .map(|(usage, tests)| strongest_first(usage, tests))
        .map_err(|Interrupted| probe.trouble.expect("only trouble interrupts"))
}
