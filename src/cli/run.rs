//! `breakme run`

use std::path::PathBuf;

use clap::{Args, value_parser};

use super::score::print_scores;
use super::scoring::require_no_trouble;
use super::{AgentOptions, ModelOptions, OutputOptions, SandboxOptions};
use crate::benchmark::{Selection, Shard};
use crate::evaluate::agent::{self, Plan};
use crate::evaluate::score::{Dimension, JudgeReplies};
use crate::execute::Reuse;
use crate::model::Model;
use crate::sandbox::Engine;
use crate::{Result, limits, progress};

/// Have an agent attempt every instance, and record how it worked and the verdicts
#[derive(Args, Debug)]
#[command(
    after_help = "Examples:\n  breakme run demo/dataset --agent oracle --out runs/oracle\n  breakme run demo/dataset --agent shell --model NAME --repeats 3 --out runs/shell"
)]
pub(super) struct Run {
    dataset: PathBuf,
    /// The run's folder; an unfinished run in it is resumed
    #[arg(long, value_name = "RUN")]
    out: PathBuf,
    /// Attempts on each instance
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..=limits::REPEATS as i64))]
    repeats: u16,
    /// Attempt every Nth project, from the Ith (counted from 0)
    #[arg(long, value_name = "I/N", default_value_t = Shard::WHOLE)]
    shard: Shard,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    agent: AgentOptions,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    sandbox: SandboxOptions,
}

impl Run {
    pub async fn run(self) -> Result<()> {
        let dataset = crate::benchmark::verify_or_refuse(&self.dataset)?;
        let selection = self.selection.on(self.shard);
        let connect = |need| self.model.connect_agent(need, None, &Default::default());
        let agent = self.agent.agent(&self.model, connect).await?;
        let conditions = self.sandbox.conditions(Reuse::Everything)?;
        let plan = Plan {
            agent: &agent,
            dataset: &dataset,
            selection: &selection,
            repeats: self.repeats.into(),
            folder: &self.out,
        };
        let work = async |engine: &Engine| {
            Model::unless_denied(agent.model(), agent::run(plan, engine, &conditions)).await
        };
        let answers = self.sandbox.with_engine(dataset.bundle(), work).await?;
        agent
            .model()
            .into_iter()
            .for_each(|model| progress::note(format_args!("model: {}", model.usage())));
        let (instances, verdicts) = (selection.of(&dataset)?, JudgeReplies::default());
        if instances.is_empty() {
            progress::note(format_args!("no project falls to shard {}", self.shard));
            return Ok(());
        }
        print_scores(
            &dataset,
            &instances,
            &answers,
            &verdicts,
            &[Dimension::Type],
            &self.output,
        )?;
        require_no_trouble(&[&answers], &verdicts)
    }
}
