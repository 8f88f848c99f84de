//! `breakme generate`

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum, value_parser};

use super::{ModelOptions, SandboxOptions, print};
use crate::benchmark::{Disclosure, Parameters, Shard};
use crate::execute::Reuse;
use crate::generate::{MOST_ERRORS, ModelInjector, Request, generate};
use crate::model::Model;
use crate::project::recipe::RecipeFile;
use crate::publish::report;
use crate::sandbox::Engine;
use crate::storage::store;
use crate::{Result, ecosystem};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Injector {
    /// Deterministic edits; `breakme mutators` lists them
    Mutators,
    /// A model's proposals
    Llm,
}

/// Prove recipes, inject faults, prove those, and write a dataset
#[derive(Args, Debug)]
#[command(after_help = "Example:\n  breakme generate repos --out datasets/mine --seed 7")]
pub(super) struct Generate {
    /// Recipe files, or folders of them
    #[arg(required = true)]
    recipes: Vec<PathBuf>,
    /// The dataset folder; other projects that it has stay as they are
    #[arg(long, value_name = "DATASET")]
    out: PathBuf,
    /// The same seed gives the same instances
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The most instances per recipe
    #[arg(long, value_name = "N", default_value_t = Parameters::default().instances as u32, value_parser = value_parser!(u32).range(1..))]
    instances: u32,
    /// Faults per instance; 0 gives clean controls only
    #[arg(long, value_name = "K", default_value_t = 2, value_parser = value_parser!(u8).range(0..=MOST_ERRORS as i64))]
    errors: u8,
    /// Also add each recipe's document as it is, as a clean control
    #[arg(long)]
    controls: bool,
    /// The most instances that one fault may be in
    #[arg(long, value_name = "N", default_value_t = Parameters::default().uses as u32, value_parser = value_parser!(u32).range(1..))]
    uses: u32,
    /// Keep only faults whose check fails for a reader who carries on past the failing command
    #[arg(long)]
    blocking: bool,
    /// The share of projects in the dev split; the others are in test
    #[arg(long, value_name = "N", default_value_t = Parameters::default().dev_percent, value_parser = value_parser!(u8).range(0..=100))]
    dev_percent: u8,
    /// What proposes the faults; `mutators,llm` takes half from each
    #[arg(long, value_enum, value_delimiter = ',', default_value = "mutators")]
    injector: Vec<Injector>,
    /// How often the model is asked in one conversation, rejections going back to it
    #[arg(long, value_name = "N", default_value_t = Parameters::default().rounds as u8, value_parser = value_parser!(u8).range(1..=20))]
    rounds: u8,
    /// Keep only faults whose type, clarity and realism the model approves
    #[arg(long)]
    llm_filter: bool,
    /// Use only these mutators; `breakme mutators` lists them
    #[arg(long, value_name = "NAMES", value_delimiter = ',', hide_possible_values = true,
          value_parser = PossibleValuesParser::new(ecosystem::mutators().iter().map(|mutator| mutator.name)))]
    mutators: Vec<String>,
    /// Leave out faults that need the gate, so that every instance can be exported
    #[arg(long)]
    exportable: bool,
    /// Take every Nth recipe, from the Ith (counted from 0)
    #[arg(long, value_name = "I/N", default_value_t = Shard::WHOLE)]
    shard: Shard,
    /// Store every original document [default: those of sources that the dataset holds anyway]
    #[arg(long, overrides_with = "no_documents")]
    documents: bool,
    /// Store no original document; they are restored from the pinned sources
    #[arg(long)]
    no_documents: bool,
    /// Record the names of this machine's package hosts in the proofs
    #[arg(long, overrides_with = "no_hosts")]
    hosts: bool,
    /// Keep those names out, which is the default
    #[arg(long)]
    no_hosts: bool,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sandbox: SandboxOptions,
    #[command(flatten)]
    model: ModelOptions,
}

impl Generate {
    fn parameters(&self, model: Option<&String>) -> Parameters {
        let mut mutators = Parameters::default().mutators;
        mutators.retain(|name| {
            self.injector.contains(&Injector::Mutators)
                && (self.mutators.is_empty() || self.mutators.contains(name))
        });
        Parameters {
            seed: self.seed,
            instances: self.instances as usize,
            errors: self.errors.into(),
            mutators,
            exportable: self.exportable,
            uses: self.uses as usize,
            controls: self.controls,
            blocking: self.blocking,
            dev_percent: self.dev_percent,
            injector: model
                .filter(|_| self.injector.contains(&Injector::Llm))
                .cloned(),
            rounds: self.rounds.into(),
            reviewer: model.filter(|_| self.llm_filter).cloned(),
        }
    }

    pub async fn run(self) -> Result<()> {
        let mut model_injector = None;
        if self.llm_filter || self.injector.contains(&Injector::Llm) {
            model_injector = Some(ModelInjector {
                prompts: self.model.prompts()?,
                model: self.model.connect(None, self.seed)?,
            });
        }
        let model = model_injector
            .as_ref()
            .map(|model_injector| &model_injector.model);
        let request = Request {
            recipes: RecipeFile::find(&self.recipes)?,
            out: &self.out,
            parameters: self.parameters(model.map(|model| &model.settings.name)),
            shard: self.shard,
            disclosure: Disclosure {
                documents: (self.documents || self.no_documents).then_some(self.documents),
                hosts: self.hosts,
            },
            model_injector: model_injector.as_ref(),
            custom: &[],
        };
        let conditions = self.sandbox.conditions(Reuse::Everything)?;
        let work = async |engine: &Engine| {
            Model::unless_denied(model, generate(request, engine, &conditions)).await
        };
        let summary = self.sandbox.with_engine(None, work).await?;
        print(if self.json {
            store::to_pretty_json(&summary)
        } else {
            report::generation(&summary, &self.out)
        })?;
        summary.problem.map_or(Ok(()), Err)
    }
}
