//! `breakme generate`

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use clap::Args;

use super::mix_options::MixOptions;
use super::{ModelOptions, SandboxOptions, print};
use crate::benchmark::{Dataset, Disclosure, Manifest, Parameters, Preset, Shard, Writer};
use crate::execute::Reuse;
use crate::generate::{ModelInjector, Renewal, Request, dry_run, generate};
use crate::model::Model;
use crate::project::recipe::RecipeFile;
use crate::publish::report;
use crate::sandbox::Engine;
use crate::storage::store;
use crate::{Result, progress};

/// Prove recipes, inject faults, prove those, and write a dataset
#[derive(Args, Debug)]
#[command(
    after_help = "Examples:\n  breakme generate repos --out datasets/mine --seed 7\n  breakme generate repos --out datasets/mine --errors 2,4,8 --instances 10,2,1 --dry-run"
)]
pub(super) struct Generate {
    /// Recipe files, or folders of them
    #[arg(required = true)]
    recipes: Vec<PathBuf>,
    /// The dataset folder; its other projects, and those that have not changed, stay as they are
    #[arg(long, value_name = "DATASET")]
    out: PathBuf,
    /// Start from the default options, not from those that the dataset remembers; implies --force
    #[arg(long)]
    defaults: bool,
    /// Also generate the projects whose recipe, source and options have not changed
    #[arg(long)]
    force: bool,
    /// Take the projects out of the dataset that none of these recipes is for
    #[arg(long, conflicts_with = "dry_run")]
    prune: bool,
    /// Only count what would be tried, and estimate the time
    #[arg(long)]
    dry_run: bool,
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
    mix: MixOptions,
    #[command(flatten)]
    sandbox: SandboxOptions,
    #[command(flatten)]
    model: ModelOptions,
}

impl Generate {
    /// The model that the flags name, or else the one that the dataset remembers, if that can be had.
    fn model_injector(&self, earlier: &Manifest) -> Result<Option<ModelInjector>> {
        let mut all = [&earlier.parameters]
            .into_iter()
            .chain(earlier.other_parameters.values());
        let remembered = all.find_map(Parameters::model);
        let seed = self.mix.applied_to(&earlier.parameters, None)?.seed;
        let connect = || {
            self.model
                .connect(remembered.filter(|_| !self.model.is_named()), seed)
        };
        let model = match self.mix.names_a_model() {
            true => Some(connect()?),
            // Only a project that has changed needs it.
            false => remembered.and_then(|_| connect().ok()),
        };
        model
            .map(|model| {
                Ok(ModelInjector {
                    prompts: self.model.prompts()?,
                    model,
                })
            })
            .transpose()
    }

    fn renewal(&self) -> Renewal {
        // The dataset does not say for each project what it disclosed, or how its model was set up.
        let sets_disclosure =
            self.defaults || self.documents || self.no_documents || self.hosts || self.no_hosts;
        match self.force || sets_disclosure || self.mix.names_a_model() {
            true => Renewal::All,
            false => Renewal::Changed,
        }
    }

    fn disclosure(&self, earlier: &Manifest) -> Disclosure {
        let earlier = earlier.disclosure.unwrap_or_default();
        Disclosure {
            documents: (self.documents || self.no_documents)
                .then_some(self.documents)
                .or(earlier.documents),
            hosts: self.hosts || earlier.hosts && !self.no_hosts,
        }
    }

    /// Takes out the projects that have no recipe, or says how to.
    fn settle_others(&self, recipes: &[RecipeFile]) -> Result<()> {
        let Ok(dataset) = Dataset::open(&self.out) else {
            return Ok(());
        };
        let skipped = dataset
            .manifest
            .skipped
            .keys()
            .filter(|name| recipes.iter().all(|file| file.name != **name));
        let others = dataset
            .projects_without(recipes)
            .into_iter()
            .map(str::to_owned);
        let others = BTreeSet::from_iter(others.chain(skipped.cloned()));
        let names = Vec::from_iter(others.iter().map(String::as_str)).join(", ");
        if self.prune && !others.is_empty() {
            Writer::new(&self.out, &[])?.prune(&others)?;
            progress::note(format_args!("taken out: {names}"));
        } else if !others.is_empty() && self.recipes.iter().all(|path| path.is_dir()) {
            progress::note(format_args!(
                "note: the dataset also has {names}, with no recipe here; --prune takes those out"
            ));
        }
        Ok(())
    }

    pub async fn run(self) -> Result<()> {
        let dataset = Dataset::open(&self.out)
            .ok()
            .map(|dataset| dataset.manifest);
        let remembered =
            dataset.filter(|manifest| !self.defaults && manifest.imported_from.is_none());
        let earlier = remembered.unwrap_or_else(|| Manifest::new(Parameters::of(Preset::Hard)));
        let model_injector = self.model_injector(&earlier)?;
        let model = model_injector
            .as_ref()
            .map(|model_injector| &model_injector.model);
        let named = model.filter(|_| self.mix.names_a_model() || self.model.is_named());
        let parameters_from = |earlier| {
            self.mix
                .applied_to(earlier, named.map(|model| &model.settings.name))
        };
        let (parameters, recipes) = (
            parameters_from(&earlier.parameters)?,
            RecipeFile::find(&self.recipes)?,
        );
        let others = earlier
            .other_parameters
            .iter()
            .map(|(repo, own)| Ok((repo.clone(), parameters_from(own)?)));
        let mut other_parameters = others.collect::<Result<BTreeMap<_, _>>>()?;
        other_parameters.retain(|_, own| *own != parameters);
        let request = Request {
            other_parameters,
            renewal: self.renewal(),
            shard: self.shard,
            disclosure: self.disclosure(&earlier),
            model_injector: model_injector.as_ref(),
            ..Request::whole(recipes.clone(), &self.out, parameters)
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
        self.settle_others(&recipes)?;
        summary.problem.map_or(Ok(()), Err)
    }
}
