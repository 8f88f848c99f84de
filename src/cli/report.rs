//! `breakme report`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::Args;

use super::print;
use crate::benchmark::{self, Dataset, Instance, Selection};
use crate::evaluate::agent;
use crate::evaluate::intake::Scope;
use crate::evaluate::score::{Answers, Execution, JudgeReplies, Scores};
use crate::publish::report::{Entrant, Page, ReportedAgent, Source};
use crate::storage::output::Single;
use crate::storage::store;
use crate::{Error, Result, progress};

/// Write a dataset and its runs as one HTML file
#[derive(Args, Debug)]
#[command(after_help = "Example:\n  breakme report demo/dataset demo/runs/* --out report.html")]
pub(super) struct Report {
    dataset: PathBuf,
    /// Runs to compare, on the instances that all were made on
    runs: Vec<PathBuf>,
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

/// Trajectories are read one at a time, since all together may not fit into memory.
fn reported<'a>(
    dataset: &Dataset,
    run: &Path,
    answers: &'a Answers,
    instances: &[&Instance],
    attempts: usize,
) -> Result<ReportedAgent<'a>> {
    let verdicts = JudgeReplies::default();
    let mut reported = ReportedAgent::new(Entrant {
        scores: Scores::new(&dataset.instances, instances, answers, &verdicts),
        is_outdated: answers.execution != Execution::Everything,
        answers,
    });
    if let Some(flaw) = reported.entrant.flaw() {
        progress::note(format_args!(
            "warning: {} is not ranked ({flaw}); run its command again",
            run.display()
        ));
    }
    for grade in answers.grades(instances, &verdicts) {
        if let Some(attempt) = grade.attempt {
            let trajectory = agent::trajectory_of(run, &attempt.prediction.attempt_id())?;
            reported.add(
                grade.instance,
                attempt,
                grade.is_solved() == Some(true),
                trajectory.as_ref(),
                attempts,
            );
        }
    }
    Ok(reported)
}

pub(super) fn write(dataset: &Dataset, runs: &[PathBuf], out: &Path) -> Result<()> {
    Single::Report.require_free(out)?;
    if let Some(other) = runs.iter().find(|run| !agent::is_run(run)) {
        return Err(Error::Input(format!(
            "{} is not a run: it has no run.json; `breakme run` makes one, and `breakme leaderboard` takes other answers too",
            other.display()
        )));
    }
    let (all, common) = Answers::read_all(dataset, runs, &Selection::default(), &Scope::default())?;
    let attempts = all.iter().map(|answers| answers.attempts.len()).sum();
    let agents = runs
        .iter()
        .zip(&all)
        .map(|(run, answers)| reported(dataset, run, answers, &common, attempts));
    let agents = agents.collect::<Result<_>>()?;
    let mut sources = BTreeMap::new();
    for (name, instances) in benchmark::by_world(&dataset.instances)
        .into_iter()
        .filter(|_| dataset.manifest.imported_from.is_none())
    {
        sources.insert(
            name,
            Source {
                recipe: dataset.recipe(name)?,
                world: dataset.world(name)?,
                document: dataset.document(instances[0])?,
                proofs: dataset.proofs(name)?,
            },
        );
    }
    let folder = std::path::absolute(&dataset.folder)?;
    let page = Page {
        title: &folder.file_name().unwrap_or_default().to_string_lossy(),
        instances: &dataset.instances,
        sources,
        rejected: dataset
            .rejected()?
            .iter()
            .filter(|rejected| rejected.faults.len() == 1)
            .count(),
        agents,
    };
    store::write(out, page.render())
}

impl Report {
    pub fn run(self) -> Result<()> {
        write(
            &benchmark::verify_or_refuse(&self.dataset)?,
            &self.runs,
            &self.out,
        )?;
        print(format!("{}\n", self.out.display()))
    }
}
