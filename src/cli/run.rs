//! `breakme run`

use std::path::PathBuf;

use clap::Args;

use super::SandboxOptions;
use super::score::print_scores;
use crate::Result;
use crate::agent::{self, Agent};
use crate::dataset::Dataset;
use crate::proof::Reuse;
use crate::score::Scores;

/// Have an agent attempt every instance, and record the verdicts
#[derive(Args, Debug)]
#[command(after_help = "Example:\n  breakme run demo/dataset --agent oracle --out runs/oracle")]
pub(super) struct Run {
    dataset: PathBuf,
    /// Who attempts the instances
    #[arg(long, value_enum, value_name = "NAME")]
    agent: Agent,
    /// The run's folder; an unfinished run in it is resumed
    #[arg(long, value_name = "RUN")]
    out: PathBuf,
    /// Print the scores as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sandbox: SandboxOptions,
}

impl Run {
    pub async fn run(self) -> Result<()> {
        let dataset = Dataset::open(&self.dataset)?;
        let conditions = self.sandbox.conditions(Reuse::Everything)?;
        let attempts = self
            .sandbox
            .with_engine(dataset.bundle(), async |engine| {
                agent::run(self.agent, &dataset, &self.out, engine, &conditions).await
            })
            .await?;
        print_scores(
            &Scores::new(&dataset.instances, &attempts, true),
            &attempts,
            self.json,
        )
    }
}
