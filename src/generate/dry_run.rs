//! What a generation would try, and about how long it would take. Nothing is run or written.

use std::collections::BTreeMap;

use serde::Serialize;

use super::inject::{Twins, sites};
use super::one_recipe::{all_sites, read_history};
use super::one_world::USUAL_USES;
use super::proposals::Sources;
use super::timing;
use super::{Earlier, Request};
use crate::Result;
use crate::benchmark::{Parameters, Stock};
use crate::execute::Conditions;
use crate::fault::{Family, World};
use crate::project::recipe::{Project, RecipeFile};
use crate::sandbox::{Builtin, Engine};

/// For a recipe that has not been timed. It is about the median of the shipped ones.
const USUAL_SECONDS: f64 = 45.0;
/// The working steps twice, no steps, and the usual install. Runs that stop early count as parts of one.
const RUNS_PER_WORLD: f64 = 3.0;
/// The fault twice and its command deleted, with a share for the candidates that are harmless.
const RUNS_PER_FAULT: f64 = 2.0;
/// Its decoys alone, and all together.
const RUNS_WITH_DECOYS: f64 = 1.6;
const RUNS_WITHOUT_DECOYS: f64 = 0.3;

#[derive(Debug, Default, Serialize)]
pub(crate) struct Forecast {
    pub steps: usize,
    pub worlds: usize,
    /// By family. Upstream faults and a model's are known only once a generation has looked for them.
    pub candidates: BTreeMap<Family, usize>,
    /// Those of them that the dataset's pool has proven.
    pub proven: usize,
    pub decoys: usize,
    /// At most.
    pub instances: usize,
    /// On one core.
    pub seconds: u64,
    /// Whether that rests on a run of this recipe.
    pub is_timed: bool,
}

fn forecast(
    project: &Project,
    request: &Request<'_>,
    stock: &Stock,
    made: usize,
    engine: &Engine,
) -> Result<Forecast> {
    let (parameters, custom): (&Parameters, _) =
        (request.parameters_of(&project.name), request.custom);
    let [first, second] = sites::dealt(
        all_sites(project, parameters, custom, stock),
        project,
        parameters.seed,
    );
    let all = [&first[..], &second].concat();
    let mut worlds = vec![(project.clone(), Twins::default())];
    if !all.is_empty() {
        worlds.clear();
        for (own, other) in [(first.clone(), second.clone()), (second, first)] {
            if let Some(world) = World::new(&project.procedure, &Vec::from_iter(&own), &all) {
                worlds.push((
                    project.in_world(&world, engine.cache())?,
                    Twins { own, other },
                ));
            }
        }
    }
    let levels = parameters.levels();
    let faulty = levels.iter().filter(|level| level.errors > 0);
    let mut forecast = Forecast {
        steps: project.procedure.steps().len(),
        worlds: worlds.len(),
        instances: faulty.clone().map(|level| level.instances).sum::<usize>()
            + worlds.len() * usize::from(parameters.has_controls()),
        ..Forecast::default()
    };
    let wanted = faulty
        .map(|level| {
            (level.instances * level.errors)
                .div_ceil(USUAL_USES * worlds.len().max(1))
                .max(6)
        })
        .max();
    let mut runs = 0.0;
    for (world, twins) in &worlds {
        let proofs = stock.proofs.get(&world.world_id());
        let working = proofs
            .map(|proofs| proofs.recipe.fresh.traffic.clone())
            .unwrap_or_default();
        let sources = Sources {
            parameters,
            custom,
            pool: &stock.pool,
        };
        let proposals = sources.propose(world, twins, &world.workspace_files(), &working);
        let faults = proposals.faults.iter().map(|candidate| &candidate.fault);
        let proven = faults
            .clone()
            .filter(|fault| proofs.is_some_and(|proofs| proofs.faults.contains_key(&fault.id)))
            .count();
        faults.for_each(|fault| *forecast.candidates.entry(fault.family()).or_default() += 1);
        forecast.proven += proven;
        forecast.decoys += proposals.decoys.len() + twins.own.len();
        let new = wanted
            .unwrap_or(0)
            .min(proposals.faults.len())
            .saturating_sub(proven);
        runs += RUNS_PER_FAULT * new as f64
            + if proofs.is_some() {
                0.0
            } else {
                RUNS_PER_WORLD
            };
    }
    let per_instance = if parameters.decoys > 0 {
        RUNS_WITH_DECOYS
    } else {
        RUNS_WITHOUT_DECOYS
    };
    runs += per_instance * forecast.instances.saturating_sub(made) as f64;
    let timed = timing::seconds(engine.cache(), project);
    (forecast.seconds, forecast.is_timed) = (
        (runs * timed.unwrap_or(USUAL_SECONDS)).ceil() as u64,
        timed.is_some(),
    );
    Ok(forecast)
}

/// By recipe. It needs Docker only to fetch sources and earlier releases, or to look at a recipe's own image.
pub(crate) async fn dry_run(
    request: &Request<'_>,
    engine: &Engine,
    conditions: &Conditions,
) -> Result<BTreeMap<String, Forecast>> {
    let (earlier, mut all) = (Earlier::in_folder(request.out), BTreeMap::new());
    let recipes: Vec<RecipeFile> = request.shard.of(request.recipes.clone());
    for file in recipes {
        let project = file.project(engine).await?;
        let mut own_image = None;
        if Builtin::named(&project.recipe.image).is_none() {
            own_image = Some(file.image_for(&project.recipe, engine).await?.id);
        }
        let mut stock = earlier.stock(&project, own_image.as_deref(), request, engine, conditions);
        read_history(
            &file,
            &project,
            request.parameters_of(&file.name),
            &mut stock.pool,
            engine,
        )
        .await?;
        let made = if stock.proofs.is_empty() {
            0
        } else {
            earlier.count_of(&file.name)
        };
        all.insert(
            file.name,
            forecast(&project, request, &stock, made, engine)?,
        );
    }
    Ok(all)
}
