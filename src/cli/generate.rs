//! `breakme generate`

use std::collections::BTreeSet;
use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum, value_parser};

use super::{ModelOptions, SandboxOptions, print};
use crate::benchmark::{Disclosure, Level, Parameters, Preset, Shard};
use crate::execute::Reuse;
use crate::fault::{ErrorType, Family};
use crate::generate::{MOST_ERRORS, ModelInjector, Request, dry_run, generate};
use crate::model::Model;
use crate::project::recipe::RecipeFile;
use crate::publish::report;
use crate::sandbox::Engine;
use crate::storage::store;
use crate::{Error, Result, ecosystem};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Injector {
    /// Deterministic edits; `breakme mutators` lists them
    Mutators,
    /// A model's proposals
    Llm,
}

/// Prove recipes, inject faults, prove those, and write a dataset
#[derive(Args, Debug)]
#[command(
    after_help = "Examples:\n  breakme generate repos --out datasets/mine --seed 7\n  breakme generate repos --out datasets/mine --errors 2,4,8 --instances 10,2,1 --dry-run"
)]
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
    /// The mix of faults and decoys [default: hard; with --mutators, only those, and no decoys]
    #[arg(long, value_enum, ignore_case = true)]
    preset: Option<Preset>,
    /// The most instances per recipe, shared among the levels; or a number for each level
    #[arg(long, value_name = "N", value_delimiter = ',', default_value = "20", value_parser = value_parser!(u32).range(1..))]
    instances: Vec<u32>,
    /// Faults per instance, or several levels such as 2,4,8; 0 gives clean controls only
    #[arg(long, value_name = "K", value_delimiter = ',', default_value = "2", value_parser = value_parser!(u8).range(0..=MOST_ERRORS as i64))]
    errors: Vec<u8>,
    /// The least decoys in an instance, where they fit [default: 4 in the hard mix]
    #[arg(long, value_name = "N")]
    decoys: Option<u8>,
    /// Keep only faults of these types, such as E1,E7
    #[arg(long, value_name = "TYPES", value_delimiter = ',')]
    types: Vec<ErrorType>,
    /// Keep only faults of these families
    #[arg(long, value_enum, value_delimiter = ',', ignore_case = true)]
    families: Vec<Family>,
    /// Only count what would be tried, and estimate the time
    #[arg(long)]
    dry_run: bool,
    /// Also add a clean control, with decoys and no fault, for each world of a recipe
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
          value_parser = PossibleValuesParser::new(ecosystem::catalogue().iter().map(|listed| listed.name)))]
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
    fn levels(&self) -> Result<Vec<Level>> {
        let faulty = self
            .errors
            .iter()
            .filter(|errors| **errors > 0)
            .count()
            .max(1);
        if BTreeSet::from_iter(&self.errors).len() < self.errors.len()
            || ![1, self.errors.len()].contains(&self.instances.len())
        {
            return Err(Error::input(
                "name each level of --errors once, and give --instances one number, or one for each level",
            ));
        }
        let mut levels = Vec::from_iter(self.errors.iter().zip(self.instances.iter().cycle()).map(
            |(errors, most)| Level {
                errors: (*errors).into(),
                instances: *most as usize,
            },
        ));
        levels.sort_by_key(|level| (level.errors == 0, level.errors));
        for (at, level) in levels
            .iter_mut()
            .enumerate()
            .filter(|_| self.instances.len() == 1)
        {
            level.instances = level.instances / faulty + usize::from(at < level.instances % faulty);
        }
        Ok(levels)
    }

    fn parameters(&self, model: Option<&String>) -> Result<Parameters> {
        // Whoever names mutators asks for those alone.
        let usual = if self.mutators.is_empty() {
            Preset::Hard
        } else {
            Preset::Easy
        };
        let mut preset = Parameters::of(self.preset.unwrap_or(usual));
        if !self.mutators.is_empty() || !self.injector.contains(&Injector::Mutators) {
            let named = ecosystem::catalogue()
                .iter()
                .map(|listed| listed.name.to_owned());
            preset.mutators = named
                .filter(|name| {
                    self.mutators.contains(name) && self.injector.contains(&Injector::Mutators)
                })
                .collect();
            preset.reserve.clear();
        }
        let mut levels = self.levels()?;
        let Level { errors, instances } = levels.remove(0);
        Ok(Parameters {
            seed: self.seed,
            instances,
            errors,
            further_levels: levels,
            decoys: self.decoys.map_or(preset.decoys, usize::from),
            types: Vec::from_iter(BTreeSet::from_iter(self.types.clone())),
            families: Vec::from_iter(BTreeSet::from_iter(self.families.clone())),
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
            ..preset
        })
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
        let parameters = self.parameters(model.map(|model| &model.settings.name))?;
        let request = Request {
            shard: self.shard,
            disclosure: Disclosure {
                documents: (self.documents || self.no_documents).then_some(self.documents),
                hosts: self.hosts,
            },
            model_injector: model_injector.as_ref(),
            ..Request::whole(RecipeFile::find(&self.recipes)?, &self.out, parameters)
        };
        let conditions = self.sandbox.conditions(Reuse::Everything)?;
        if self.dry_run {
            let work = async |engine: &Engine| {
                Ok((dry_run(&request, engine, &conditions).await?, engine.jobs()))
            };
            let (forecasts, jobs) = self.sandbox.with_engine(None, work).await?;
            return print(match self.json {
                true => store::to_pretty_json(&forecasts),
                false => report::forecast(&forecasts, jobs),
            });
        }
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
