//! `breakme harden`

use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, value_parser};

use super::{AgentOptions, ModelOptions, SandboxOptions, print};
use crate::benchmark::{self, Selection};
use crate::evaluate::agent::{AttemptLimits, Hint};
use crate::execute::Reuse;
use crate::generate::ModelInjector;
use crate::harden::{self, Allowance, Request};
use crate::model::Model;
use crate::publish::report;
use crate::sandbox::Engine;
use crate::storage::store;
use crate::{Error, Result};

/// Make instances harder against a solver, and keep those that a reference still solves
#[derive(Args, Debug)]
#[command(
    after_help = "Example:\n  breakme harden datasets/hard --level 2 --per-project 1 --agent shell --model NAME --budget calls=2 --token-budget 2000000 --out hardened"
)]
pub(super) struct Harden {
    dataset: PathBuf,
    /// The folder for the rounds, and for the dataset of what is kept; an unfinished one is resumed
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How often a harder fault is asked for, from each instance
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u8).range(0..=20))]
    rounds: u8,
    /// How often the solver has to fail an instance
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u8).range(1..=20))]
    tries: u8,
    /// The model that proposes faults [default: --model]
    #[arg(long, value_name = "NAME")]
    injector_model: Option<String>,
    /// The agent that has to solve an instance for it to be kept; it has the usual limits and no budget
    #[arg(long, value_name = "NAME", default_value = "shell")]
    reference: String,
    /// That agent's model [default: --model]
    #[arg(long, value_name = "NAME")]
    reference_model: Option<String>,
    /// Tell that agent the faults' lines
    #[arg(long)]
    hint: bool,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    solver: AgentOptions,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    sandbox: SandboxOptions,
}

impl Harden {
    pub async fn run(self) -> Result<()> {
        let (dataset, spent) = (benchmark::verify_or_refuse(&self.dataset)?, Arc::default());
        let connect = |need, name: Option<&str>| self.model.connect_agent(need, name, &spent);
        let solver = self
            .solver
            .agent(&self.model, |need| connect(need, None))
            .await?;
        let terms = (
            AttemptLimits::default(),
            if self.hint {
                Hint::Places
            } else {
                Hint::Nothing
            },
        );
        let connect = |need| connect(need, self.reference_model.as_deref());
        let reference = self
            .solver
            .other(&self.reference, terms, &self.model, connect)
            .await?;
        if reference.model().is_none() {
            return Err(Error::input(
                "a baseline does not show that an instance is fair; name an agent with a model as --reference",
            ));
        }
        let injector = ModelInjector {
            prompts: self.model.prompts()?,
            model: self
                .model
                .connect_sharing(self.injector_model.as_deref(), 0, &spent)?,
        };
        let request = Request {
            dataset: &dataset,
            selection: &self.selection,
            solver: &solver,
            injector: &injector,
            reference: &reference,
            is_hinted: self.hint,
            allowance: Allowance {
                rounds: self.rounds.into(),
                tries: self.tries.into(),
            },
            out: &self.out,
        };
        let conditions = self.sandbox.conditions(Reuse::Everything)?;
        let work = async |engine: &Engine| {
            let work = Model::unless_denied(
                solver.model(),
                harden::harden(&request, engine, &conditions),
            );
            let work = Model::unless_denied(reference.model(), Box::pin(work));
            Model::unless_denied(Some(&injector.model), Box::pin(work)).await
        };
        let summary = self.sandbox.with_engine(dataset.bundle(), work).await?;
        print(match self.json {
            true => store::to_pretty_json(&summary),
            false => report::hardening(&summary),
        })?;
        summary.problem.map_or(Ok(()), Err)
    }
}
