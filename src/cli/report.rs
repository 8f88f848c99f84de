//! `breakme report`

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use clap::Args;

use super::print;
use crate::benchmark::{self, Dataset, Instance};
use crate::evaluate::agent;
use crate::evaluate::score::{Answers, JudgeReplies, Scores};
use crate::evaluate::trajectory::Audit;
use crate::publish::report::{Page, ReportedAgent, Source};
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

fn agent(run: &Path, answers: Answers, instances: &[&Instance]) -> Result<ReportedAgent> {
    let mut trajectories = BTreeMap::new();
    for id in answers.attempts.keys() {
        trajectories.extend(agent::trajectory_of(run, id)?.map(|trajectory| {
            let audit = Audit::new(&trajectory, None);
            (id.clone(), (trajectory, audit))
        }));
    }
    Ok(ReportedAgent {
        scores: Scores::new(instances, &answers, &JudgeReplies::default()),
        answers,
        trajectories,
    })
}

pub(super) fn write(dataset: &Dataset, runs: &[PathBuf], out: &Path) -> Result<()> {
    Single::Report.require_free(out)?;
    let (mut common, mut all): (Vec<&Instance>, _) =
        (dataset.instances.iter().collect(), Vec::new());
    for run in runs {
        let (answers, own) = agent::read_run(run, dataset)?;
        let own = BTreeSet::from_iter(own.into_iter().map(|instance| &instance.id));
        common.retain(|instance| own.contains(&instance.id));
        if answers.attempts.is_empty() || common.is_empty() {
            return Err(Error::Input(format!(
                "{} has no attempt on an instance that the dataset and the other runs have; leave it out",
                run.display()
            )));
        }
        all.push((run, answers));
    }
    let names: Vec<String> = all
        .iter()
        .map(|(_, answers)| answers.name.clone())
        .collect();
    let mut agents = Vec::new();
    for (run, mut answers) in all {
        if names.iter().filter(|name| **name == answers.name).count() > 1 {
            answers.name = run.display().to_string();
        }
        answers.narrow_to(&common);
        let agent = agent(run, answers, &common)?;
        if let Some(flaw) = agent.flaw() {
            progress::note(format_args!(
                "warning: {} is not ranked ({flaw}); run its command again",
                run.display()
            ));
        }
        agents.push(agent);
    }
    let mut sources = BTreeMap::new();
    for (name, instances) in benchmark::by_world(&dataset.instances)
        .into_iter()
        .filter(|_| dataset.manifest.imported_from.is_none())
    {
        sources.insert(
            name,
            Source {
                recipe: dataset.recipe(name)?,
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
