//! Recipes in, a proven dataset out.

mod compose;
pub(crate) mod depth;
pub(crate) mod discover;
mod fault_counts;
pub(crate) mod inject;
mod model_injector;
mod one_recipe;
mod overview;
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
use crate::execute::{Conditions, Executor, Totals};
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

    fn skip(&mut self, name: &str, error: &Error) {
        progress::note(format_args!("error: {error}"));
        let headline = error.to_string().lines().next().unwrap_or("").to_owned();
        self.skipped.insert(name.to_owned(), headline);
        self.note_of(
            name,
            error
                .clone()
                .reworded(format!("recipe {name} gave no instances; see above")),
        );
    }

    fn add(&mut self, name: &str, made: &mut RecipeResult) {
        if let Some(no_reply) = made.no_reply.take() {
            self.note_of(name, Error::from(no_reply).at(name));
        }
        progress::note(format_args!(
            "{name}: {} instances from {} proven faults",
            made.instances.len(),
            made.proofs.faults.len()
        ));
        if let Some(unsettled) = made
            .rejected
            .iter()
            .find(|rejected| rejected.reason == Rejection::Inconclusive)
        {
            let outcome = &unsettled.run.outcome;
            let message = format!(
                "{name}: a candidate stayed inconclusive ({outcome}); run the same command again"
            );
            self.note_of(name, Error::Infrastructure(message));
        }
        self.instances.insert(name.to_owned(), made.instances.len());
        self.fault_counts.add(&made.fault_counts);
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
        let executor = Executor::new(sandbox, &project, image, conditions);
        RecipeGeneration::begin(&executor, parameters, model_injector, &task)
            .await?
            .gather(custom, injector)
            .await
    };
    let made = gather
        .await
        .map_err(|error| error.at(file.path.display()))?;
    // Whoever reruns or scores needs what the flags allowed.
    let recipe = &mut project.recipe;
    recipe
        .hosts
        .extend(&made.proofs.recipe.fresh.traffic.hosts - &made.proofs.image.hosts);
    recipe.limits.seconds = conditions.seconds.unwrap_or(recipe.limits.seconds);
    Ok((project, made))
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

fn no_room(parameters: &Parameters) -> Error {
    let remedy = if parameters.mutators.is_empty() {
        "more --rounds or another model"
    } else {
        "a smaller --errors"
    };
    Error::Finding(format!(
        "no recipe has room for {} proven faults on different steps; try {remedy}",
        parameters.errors
    ))
}

fn writer_for(out: &Path, shard: Shard) -> Result<Writer> {
    let writer = Writer::new(out, &[])?;
    match writer.earlier().map(|earlier| earlier.manifest.shard) {
        Some(other) if other != shard => Err(Error::Input(format!(
            "{} holds shard {other}, not {shard}; name another folder",
            out.display()
        ))),
        _ => Ok(writer),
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
    let mut writer = writer_for(out, shard)?;
    let mut summary = Summary::default();
    let (mut instances, mut rejected) = (Vec::new(), Vec::new());
    let (mut licences, mut skipped) = (BTreeMap::new(), BTreeMap::new());
    let work = recipes.iter().map(async |file| {
        let result = one_recipe(
            file,
            &parameters,
            model_injector,
            custom,
            engine,
            conditions,
        );
        (file, result.await)
    });
    let mut results = futures_util::stream::iter(work).buffer_unordered(engine.projects_at_once());
    while let Some((file, result)) = results.next().await {
        let name = &file.name;
        let (project, mut made) = match result {
            Ok(found) => found,
            Err(error) => {
                summary.skip(name, &error);
                skipped.insert(name.clone(), public_reason(&error, file));
                continue;
            }
        };

        licences.insert(name.clone(), project.checkout.licence());
        summary.add(name, &mut made);
        writer.add_project(&project, &made.proofs, &mut made.rejected, disclosure)?;

        instances.append(&mut made.instances);
        rejected.append(&mut made.rejected);
    }
    drop(results);
    summary.runs = conditions.counter.totals();
    summary.model = model_injector.map(|model_injector| model_injector.model.usage());
    if instances.is_empty() && shard == Shard::WHOLE && summary.problem.is_none() {
        summary.note(no_room(&parameters));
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
