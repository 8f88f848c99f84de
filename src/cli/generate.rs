//! `breakme generate`

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum, value_parser};

use super::{SandboxOptions, print};
use crate::dataset::{Parameters, Shard};
use crate::fault::MUTATORS;
use crate::generate::{Request, generate};
use crate::proof::Reuse;
use crate::recipe::RecipeFile;
use crate::{Result, report, store};

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Injector {
    Mutators,
}

/// Prove recipes, inject faults, prove those, and write a dataset
#[derive(Args, Debug)]
#[command(after_help = "Example:\n  breakme generate repos --out datasets/mine --seed 7")]
pub(super) struct Generate {
    /// Recipe files, or folders of them
    #[arg(required = true)]
    recipes: Vec<PathBuf>,
    /// The dataset folder
    #[arg(long, value_name = "DATASET")]
    out: PathBuf,
    /// The same seed gives the same instances
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The most instances per recipe
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = value_parser!(u32).range(1..))]
    instances: u32,
    /// Faults per instance
    #[arg(long, value_name = "K", default_value_t = 2, value_parser = value_parser!(u8).range(1..=10))]
    errors: u8,
    /// What proposes the faults
    #[arg(long, value_enum, default_value = "mutators")]
    injector: Injector,
    /// Use only these mutators; `breakme mutators` lists them
    #[arg(long, value_name = "NAMES", value_delimiter = ',', hide_possible_values = true,
          value_parser = PossibleValuesParser::new(MUTATORS.iter().map(|mutator| mutator.name)))]
    mutators: Vec<String>,
    /// Leave out faults that need the gate, so that every instance can be exported
    #[arg(long)]
    exportable: bool,
    /// Take every Nth recipe, from the Ith (counted from 0)
    #[arg(long, value_name = "I/N", default_value_t = Shard::WHOLE)]
    shard: Shard,
    /// Store no original documents; they are restored from the pinned sources
    #[arg(long)]
    no_documents: bool,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sandbox: SandboxOptions,
}

impl Generate {
    pub async fn run(self) -> Result<()> {
        let Injector::Mutators = self.injector;
        let names = MUTATORS.iter().map(|mutator| mutator.name.to_owned());
        let parameters = Parameters {
            seed: self.seed,
            instances: self.instances as usize,
            errors: self.errors.into(),
            mutators: names
                .filter(|name| self.mutators.is_empty() || self.mutators.contains(name))
                .collect(),
            exportable: self.exportable,
        };
        let request = Request {
            recipes: RecipeFile::find(&self.recipes)?,
            out: &self.out,
            parameters,
            shard: self.shard,
            with_documents: !self.no_documents,
        };
        let conditions = self.sandbox.conditions(Reuse::Everything)?;
        let summary = self
            .sandbox
            .with_engine(None, async |engine| {
                generate(request, engine, &conditions).await
            })
            .await?;
        print(if self.json {
            store::to_pretty_json(&summary)
        } else {
            report::generation(&summary, &self.out)
        })?;
        summary.problem.map_or(Ok(()), Err)
    }
}
