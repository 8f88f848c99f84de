//! Recipes in, a proven dataset out.

mod compose;
pub(crate) mod discover;
mod fault_counts;
pub(crate) mod inject;
mod model_injector;
mod one_recipe;
mod prove;
mod rerun;
mod rounds;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

pub(crate) use fault_counts::{Counts, FaultCounts};
use futures_util::StreamExt;
pub(crate) use model_injector::ModelInjector;
pub(crate) use rerun::rerun;
use serde::Serialize;

use crate::benchmark::{
    Disclosure, Manifest, OtherProjects, Parameters, Records, Rejection, Shard, Writer,
};
use crate::execute::{Conditions, Lab, Totals};
use crate::model::Usage;
use crate::progress::{self, Task};
use crate::project::recipe::{Project, RecipeFile};
use crate::sandbox::Engine;
use crate::{Error, Result};
use inject::CustomMutator;
use one_recipe::{RecipeGeneration, RecipeResult};

/// The most faults in one instance.
pub(crate) const MOST_ERRORS: usize = 10;

pub(crate) struct Request<'a> {
    pub recipes: Vec<RecipeFile>,
    pub out: &'a Path,
    pub parameters: Parameters,
    pub shard: Shard,
    pub disclosure: Disclosure,
    /// Needed if the parameters name a model.
    pub model_injector: Option<&'a ModelInjector>,
    /// Used besides the built-in mutators that the parameters name.
    pub custom: &'a [CustomMutator],
}

impl<'a> Request<'a> {
    /// For every recipe, with the built-in mutators alone.
    pub fn whole(recipes: Vec<RecipeFile>, out: &'a Path, parameters: Parameters) -> Self {
        Self {
            recipes,
            out,
            parameters,
            shard: Shard::WHOLE,
            disclosure: Disclosure::default(),
            model_injector: None,
            custom: &[],
        }
    }
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct Summary {
    /// How many each recipe gave.
    pub instances: BTreeMap<String, usize>,
    pub skipped: BTreeMap<String, String>,
    #[serde(flatten)]
    pub fault_counts: FaultCounts,
    pub runs: Totals,
    pub model: Option<Usage>,
    /// The gravest thing that went wrong.
    #[serde(skip)]
    pub problem: Option<Error>,
    /// False if an earlier dataset was left in place.
    pub written: bool,
    #[serde(skip)]
    troubled: BTreeSet<String>,
}

impl Summary {
    fn note_of(&mut self, recipe: &str, problem: Error) {
        if matches!(problem, Error::Infrastructure(_)) {
            self.troubled.insert(recipe.to_owned());
        }
        self.note(problem);
    }

    fn note(&mut self, problem: Error) {
        if self
            .problem
            .as_ref()
            .is_none_or(|known| known.exit_code() < problem.exit_code())
        {
            self.problem = Some(problem);
        }
    }
}

async fn one_recipe(
    file: &RecipeFile,
    parameters: &Parameters,
    model_injector: Option<&ModelInjector>,
    custom: &[CustomMutator],
    engine: &Engine,
    conditions: &Conditions,
) -> Result<(Project, RecipeResult)> {
    let task = Task::new(&file.name);
    task.stage("getting the source", 0);
    let mut project = file.project(engine).await?;
    let gather = async {
        // Asked before anything is run, so that a bad key costs no time.
        let mut injector = None;
        if let Some(model_injector) =
            model_injector.filter(|_| parameters.injector.is_some() && parameters.errors > 0)
        {
            task.stage("asking the model", 0);
            injector = Some((
                model_injector,
                model_injector
                    .open(&project, parameters.errors, &[])
                    .await?,
            ));
        }
        let sandbox = engine.sandbox().await?;
        let image = file.image_for(&project.recipe, engine).await?;
        let lab = Lab::new(sandbox, &project, image, conditions);
        RecipeGeneration::begin(&lab, parameters, model_injector, &task)
            .await?
            .gather(custom, injector)
            .await
    };
    let one_recipe = gather
        .await
        .map_err(|error| error.at(file.path.display()))?;
    // Whoever reruns or scores needs what the flags allowed.
    let recipe = &mut project.recipe;
    recipe
        .hosts
        .extend(&one_recipe.proofs.recipe.fresh.traffic.hosts - &one_recipe.proofs.image.hosts);
    recipe.limits.seconds = conditions.seconds.unwrap_or(recipe.limits.seconds);
    Ok((project, one_recipe))
}

/// Why a recipe gave nothing, for a dataset that others will read. The error itself may name this
/// machine's paths and hosts, unless it is about the set-up.
fn public_reason(error: &Error, file: &RecipeFile) -> String {
    match error {
        Error::Finding(message) => {
            let headline = message.lines().next().unwrap_or("");
            headline.replace(&format!("{}: ", file.path.display()), "")
        }
        Error::Input(_) => "its recipe or its source cannot be used".to_owned(),
        _ => "trouble with the engine, the network, the disk or a limit".to_owned(),
    }
}

/// Writes the dataset. A recipe that gives nothing is reported and does not stop the others.
pub(crate) async fn generate(
    request: Request<'_>,
    engine: &Engine,
    conditions: &Conditions,
) -> Result<Summary> {
    let Request {
        recipes,
        out,
        parameters,
        shard,
        disclosure,
        model_injector,
        custom,
    } = request;
    let offered = recipes.iter().map(|file| file.name.clone()).collect();
    let recipes = shard.of(recipes);
    if recipes.iter().any(|file| file.read().is_ok()) {
        engine.sandbox().await?;
    }
    let mut writer = Writer::new(out, &[])?;
    if let Some(other) = writer
        .earlier()
        .map(|earlier| earlier.manifest.shard)
        .filter(|other| *other != shard)
    {
        return Err(Error::Input(format!(
            "{} holds shard {other}, not {shard}; name another folder",
            out.display()
        )));
    }
    let mut summary = Summary::default();
    let (mut instances, mut rejected) = (Vec::new(), Vec::new());
    let (mut licences, mut skipped) = (BTreeMap::new(), BTreeMap::new());
    let work = recipes.iter().map(async |file| {
        (
            file,
            one_recipe(
                file,
                &parameters,
                model_injector,
                custom,
                engine,
                conditions,
            )
            .await,
        )
    });
    let mut harvests = futures_util::stream::iter(work).buffer_unordered(engine.projects_at_once());
    while let Some((file, result)) = harvests.next().await {
        let name = &file.name;
        let (project, mut one_recipe) = match result {
            Ok(found) => found,
            Err(error) => {
                progress::note(format_args!("error: {error}"));
                let headline = error.to_string().lines().next().unwrap_or("").to_owned();
                summary.skipped.insert(name.clone(), headline);
                skipped.insert(name.clone(), public_reason(&error, file));
                summary.note_of(
                    name,
                    error.reworded(format!("recipe {name} gave no instances; see above")),
                );
                continue;
            }
        };

        licences.insert(name.clone(), project.checkout.licence());
        if let Some(no_reply) = one_recipe.no_reply {
            summary.note_of(name, Error::from(no_reply).at(name));
        }
        progress::note(format_args!(
            "{name}: {} instances from {} proven faults",
            one_recipe.instances.len(),
            one_recipe.proofs.faults.len()
        ));
        if let Some(unsettled) = one_recipe
            .rejected
            .iter()
            .find(|rejected| rejected.reason == Rejection::Inconclusive)
        {
            summary.note_of(
                name,
                Error::Infrastructure(format!(
                    "{name}: a candidate stayed inconclusive ({}); run the same command again",
                    unsettled.run.outcome
                )),
            );
        }
        writer.add_project(
            &project,
            &one_recipe.proofs,
            &mut one_recipe.rejected,
            disclosure,
        )?;
        summary
            .instances
            .insert(name.clone(), one_recipe.instances.len());
        summary.fault_counts.add(&one_recipe.fault_counts);
        instances.append(&mut one_recipe.instances);
        rejected.append(&mut one_recipe.rejected);
    }
    drop(harvests);
    summary.runs = conditions.counter.totals();
    summary.model = model_injector.map(|model_injector| model_injector.model.usage());
    if instances.is_empty() && shard == Shard::WHOLE && summary.problem.is_none() {
        let remedy = if parameters.mutators.is_empty() {
            "more --rounds or another model"
        } else {
            "a smaller --errors"
        };
        summary.note(Error::Finding(format!(
            "no recipe has room for {} proven faults on different steps; try {remedy}",
            parameters.errors
        )));
    }
    let manifest = Manifest {
        shard,
        offered,
        skipped,
        troubled: summary.troubled.clone(),
        disclosure: Some(disclosure),
        licences,
        ..Manifest::new(parameters)
    };
    let emptied = writer
        .earlier()
        .and_then(|earlier| earlier.emptied_by(&manifest, &instances));
    if let Some(lost) = emptied.filter(|_| summary.problem.is_some()) {
        progress::note(format_args!(
            "nothing was written: the earlier dataset in {} would lose {lost}. Mend that, or name another --out",
            out.display(),
        ));
        return Ok(summary);
    }
    writer.finish(
        Records {
            manifest,
            instances,
            rejected,
        },
        OtherProjects::Keep,
    )?;
    summary.written = true;
    Ok(summary)
}
