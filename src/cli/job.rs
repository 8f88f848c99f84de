//! `breakme job`

use std::num::NonZeroU16;

use clap::{ArgMatches, Args, CommandFactory};

use super::{Cli, print};
use crate::publish::kubernetes::{Cluster, Task};
use crate::{Error, Result, progress};

const USUAL_JOBS: u16 = 2;

/// Print a Kubernetes Job that does one task in shards
#[derive(Args, Debug)]
#[command(
    after_help = "Example:\n  breakme job --shards 8 --image breakme-worker --volume results -- generate repos --out shards"
)]
pub(super) struct Job {
    #[command(flatten)]
    cluster: Cluster,
    /// generate, verify --rerun or run, with its paths on the volume; shard I goes to shard-I in its --out
    #[arg(last = true, required = true)]
    task: Vec<String>,
}

/// The words without a flag and its value.
fn without(words: &[String], flag: &str) -> Vec<String> {
    let is_part = |at: usize| {
        words[at].split('=').next() == Some(flag)
            || at
                .checked_sub(1)
                .is_some_and(|before| words[before] == flag)
    };
    (0..words.len())
        .filter(|at| !is_part(*at))
        .map(|at| words[at].clone())
        .collect()
}

fn given<'a>(matches: &'a ArgMatches, name: &str) -> Option<&'a str> {
    let is_given = matches.value_source(name)? == clap::parser::ValueSource::CommandLine;
    matches.get_raw(name).filter(|_| is_given)?.next()?.to_str()
}

impl Job {
    /// Read as the pods will read it, so that a slip shows here and not in the cluster.
    fn task(&self) -> Result<Task> {
        let words = self
            .task
            .strip_prefix(&["breakme".to_owned()])
            .unwrap_or(&self.task);
        let matches = Cli::command()
            .no_binary_name(true)
            .try_get_matches_from(words)
            .map_err(|cause| {
                Error::Input(format!(
                    "the task is no command of breakme: {}",
                    cause.to_string().trim_start_matches("error: ").trim_end()
                ))
            })?;
        let Some(("generate" | "verify" | "run", flags)) = matches.subcommand() else {
            return Err(Error::input(
                "only generate, verify --rerun and run can be done in shards",
            ));
        };
        let is_given =
            |name: &&&str| flags.try_contains_id(name).is_ok() && given(flags, name).is_some();
        if let Some(flag) = ["shard", "set_aside", "junit", "trace"]
            .iter()
            .find(is_given)
        {
            return Err(Error::Input(format!(
                "every pod would take the same --{}; leave it out of the task",
                flag.replace('_', "-")
            )));
        }
        let out = given(flags, "out")
            .ok_or_else(|| Error::input("give the task an --out, the folder for its shards"))?;
        let mut words = without(words, "--out");
        let jobs = flags.get_one::<NonZeroU16>("jobs").map(|jobs| jobs.get());
        if jobs.is_none() {
            // A pod sees all the cores of its node.
            words.insert(1, format!("--jobs={USUAL_JOBS}"));
        }
        Ok(Task {
            words,
            out: out.trim_end_matches('/').to_owned(),
            jobs: jobs.unwrap_or(USUAL_JOBS),
        })
    }

    pub fn run(self) -> Result<()> {
        let task = self.task()?;
        print(self.cluster.job(&task)?)?;
        progress::note(format_args!(
            "when it has ended, on the volume: breakme merge {}/shard-* --out DIR",
            task.out
        ));
        Ok(())
    }
}
