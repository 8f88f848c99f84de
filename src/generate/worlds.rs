//! Proves a recipe's two worlds, and leaves out the drifts with which one does not work.

use std::collections::BTreeSet;

use futures_util::future::try_join_all;

use super::inject::Twins;
use super::recipe_work::RecipeWork;
use super::world_runs::WorldRuns;
use crate::Result;
use crate::benchmark::{Proofs, Stock};
use crate::execute::{Executor, RecipeFlaw, Round};
use crate::fault::{DriftSite, World};
use crate::{ecosystem, progress};

pub(super) struct ProvenWorld {
    pub runs: WorldRuns,
    pub proofs: Proofs,
    pub twins: Twins,
}

/// Why a world does not work.
#[derive(Debug)]
pub(super) enum WorldFlaw {
    AsksForOtherPackages,
    Recipe(Box<RecipeFlaw>),
}

struct Trials<'a> {
    work: &'a RecipeWork<'a>,
    stock: &'a Stock,
    /// The sites of both worlds.
    all: Vec<DriftSite>,
}

pub(super) async fn published(work: &RecipeWork<'_>, stock: &Stock) -> Result<ProvenWorld> {
    let runs = WorldRuns::new(work.executor(work.project));
    let proofs = match stock.proofs.get(&None) {
        Some(proofs) => proofs.clone(),
        None => runs
            .first_proofs()
            .await?
            .map_err(|flaw| flaw.into_error(work.project))?,
    };
    Ok(ProvenWorld {
        runs,
        proofs,
        twins: Twins::default(),
    })
}

/// A model or a user may have put any package's name into a file. Such a world first runs with
/// only the names that the published project uses.
async fn flaw_with_known_packages(
    work: &RecipeWork<'_>,
    executor: &Executor,
    sites: &[DriftSite],
) -> Result<Option<WorldFlaw>> {
    let is_built_in = |site: &DriftSite| {
        ecosystem::catalogue()
            .iter()
            .any(|listed| listed.name == site.author)
    };
    if sites.iter().all(is_built_in) {
        return Ok(None);
    }
    let published = work.executor(work.project);
    let before = published
        .run(&work.project.procedure.original_steps(), Round::First)
        .await?;
    let after = executor.run_vouched_by(&before).await?;
    if let Some(trouble) = before.trouble().or(after.trouble()) {
        return Err(trouble.clone().into());
    }
    Ok(if !after.traffic.denied.is_subset(&before.traffic.denied) {
        Some(WorldFlaw::AsksForOtherPackages)
    } else {
        (!after.passed()).then(|| WorldFlaw::Recipe(Box::new(RecipeFlaw::DoesNotPass(after))))
    })
}

/// Proves `world`, which has these `sites` for twins, unless `stock` has its proofs.
pub(super) async fn prove_one(
    work: &RecipeWork<'_>,
    world: &World,
    sites: &[DriftSite],
    stock: &Stock,
) -> Result<Result<ProvenWorld, WorldFlaw>> {
    let executor = work.executor(&work.project.in_world(world, work.engine.cache())?);
    let recorded = stock.proofs.get(&Some(world.id())).cloned();
    if recorded.is_none()
        && let Some(flaw) = flaw_with_known_packages(work, &executor, sites).await?
    {
        return Ok(Err(flaw));
    }
    let runs = WorldRuns::new(executor);
    let proofs = match recorded {
        Some(proofs) => Ok(proofs),
        None => runs.first_proofs().await?,
    };
    let proofs = proofs.map_err(|flaw| WorldFlaw::Recipe(Box::new(flaw)));
    Ok(proofs.map(|proofs| ProvenWorld {
        runs,
        proofs,
        twins: Twins {
            own: sites.to_vec(),
            other: Vec::new(),
        },
    }))
}

impl Trials<'_> {
    /// The world with these sites, if it works. Otherwise its id is added to `failed`.
    async fn attempt(
        &self,
        sites: &[DriftSite],
        failed: &mut BTreeSet<String>,
    ) -> Result<Option<ProvenWorld>> {
        let project = self.work.project;
        let world = World::new(&project.procedure, &Vec::from_iter(sites), &self.all);
        let fits = |world: &World| project.checkout.with_changes(&world.files).is_some();
        let Some(world) = world.filter(|world| !failed.contains(&world.id()) && fits(world)) else {
            return Ok(None);
        };
        let proven = prove_one(self.work, &world, sites, self.stock)
            .await?
            .inspect_err(|flaw| tracing::debug!(?flaw, "a world does not work"))
            .ok();
        failed.extend(proven.is_none().then(|| world.id()));
        Ok(proven)
    }

    /// With as many of `sites` as work, if any world does, and the ids of those that do not.
    async fn settle(&self, sites: &[DriftSite]) -> Result<(Option<ProvenWorld>, BTreeSet<String>)> {
        let mut failed = self.stock.pool.failed_worlds.clone();
        if let Some(world) = self.attempt(sites, &mut failed).await? {
            return Ok((Some(world), failed));
        }
        // If the project does not work as it is published, no drift is to blame.
        let published = self.work.executor(self.work.project);
        let steps = self.work.project.procedure.original_steps();
        if self.stock.proofs.is_empty() && !published.run(&steps, Round::First).await?.passed() {
            return Ok((None, failed));
        }
        let (mut best, mut kept) = (None, Vec::new());
        for site in sites {
            kept.push(site.clone());
            match self.attempt(&kept, &mut failed).await? {
                Some(world) => best = Some(world),
                None => drop(kept.pop()),
            }
        }
        if best.is_none() {
            best = self.attempt(&[], &mut failed).await?;
        }
        Ok((best, failed))
    }
}

/// One or two. With no drift that works, that is the project as it is published.
pub(super) async fn prove(
    work: &RecipeWork<'_>,
    dealt: [Vec<DriftSite>; 2],
    stock: &mut Stock,
) -> Result<Vec<ProvenWorld>> {
    let trials = Trials {
        work,
        stock,
        all: dealt.concat(),
    };
    let dealt = dealt.iter().filter(|_| !trials.all.is_empty());
    let (worlds, failed): (Vec<_>, Vec<_>) = try_join_all(dealt.map(|sites| trials.settle(sites)))
        .await?
        .into_iter()
        .unzip();
    let mut worlds = Vec::from_iter(worlds.into_iter().flatten());
    let kept = Vec::from_iter(worlds.iter().flat_map(|world| world.twins.own.clone()));
    if kept.is_empty() {
        worlds = vec![published(work, stock).await?];
    }
    for site in trials.all.iter().filter(|site| !kept.contains(site)) {
        progress::note(format_args!(
            "{}: a drift by {} is left out: the project does not work with it",
            work.project.name, site.author
        ));
    }
    for Twins { own, other } in worlds.iter_mut().map(|world| &mut world.twins) {
        other.extend(kept.iter().filter(|site| !own.contains(site)).cloned());
    }
    stock
        .pool
        .failed_worlds
        .extend(failed.into_iter().flatten());
    Ok(worlds)
}
