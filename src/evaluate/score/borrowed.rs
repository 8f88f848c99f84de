//! Pass@1 for imported instances, by the recipe of the same repository.

use std::collections::BTreeSet;

use futures_util::{StreamExt, TryStreamExt, stream};

use super::set_up::SetUp;
use super::{Attempt, Attempts, Unavailable};
use crate::Result;
use crate::benchmark::{self, Dataset, Instance};
use crate::ecosystem::{self, normalize_name};
use crate::execute::{Conditions, Executor};
use crate::progress::Task;
use crate::project::recipe::{Project, Recipe, RecipeFile, Start};
use crate::project::source::Source;
use crate::sandbox::Engine;
use crate::text::document::{Document, Format};

/// A git source has to be that very repository; any other, to have its name.
fn is_for(name: &str, recipe: &Recipe, instance: &Instance) -> bool {
    let repo = normalize_name(&instance.repo);
    let stated = instance
        .imported
        .as_ref()
        .and_then(|imported| imported.repository.as_deref());
    let project = stated
        .and_then(|path| path.rsplit('/').next())
        .or(instance.repo.split_once('_').map(|(_, name)| name));
    match &recipe.source {
        Source::Git { url, .. } if url.contains(':') => {
            let path = url
                .trim_end_matches('/')
                .trim_end_matches(".git")
                .replace(['/', ':'], "-");
            normalize_name(&path).ends_with(&format!("-{repo}"))
        }
        _ => [Some(repo), project.map(normalize_name)].contains(&Some(normalize_name(name))),
    }
}

fn packages_in(path: &str, text: &str) -> Result<BTreeSet<String>> {
    let commands = Document::parse(text, Format::of(path, text))?.commands();
    Ok(commands
        .iter()
        .flat_map(|command| ecosystem::requested_packages(command.text()))
        .collect())
}

/// The names that the project itself uses. Any other in a faulty README may be made up.
fn known_packages(project: &Project) -> Result<BTreeSet<String>> {
    let checkout = &project.checkout;
    let mut known = &checkout.facts.metadata.dependencies
        | &packages_in(
            &project.recipe.document,
            project.procedure.document().text(),
        )?;
    for path in checkout
        .facts
        .paths()
        .filter(|path| path.to_lowercase().starts_with("readme") && !path.contains('/'))
    {
        known.extend(packages_in(path, &checkout.read(path)?)?);
    }
    Ok(known)
}

async fn run_scripts(
    dataset: &Dataset,
    file: &RecipeFile,
    scripted: &mut [(&Instance, &mut Attempt)],
    engine: &Engine,
    conditions: &Conditions,
) -> Result<()> {
    let task = Task::new(&file.name);
    task.stage(
        format_args!("running scripts on {}", file.path.display()),
        scripted.len(),
    );
    let (project, sandbox) = (file.project(engine).await?, engine.sandbox().await?);
    let image = file.image_for(&project.recipe, engine).await?;
    let proof = Executor::new(sandbox, &project, image.clone(), conditions)
        .prove_recipe()
        .await?;
    let proof = proof.map_err(|flaw| flaw.into_error(&project).at(file.path.display()))?;
    let known = &known_packages(&project)? | &proof.fresh.traffic.packages;
    // That benchmark's scripts start inside the repository.
    let at_root = Project::new(
        engine.cache(),
        &file.name,
        Recipe {
            start: Start::Root,
            ..project.recipe
        },
        project.checkout,
    )?;
    let executor = Executor::new(sandbox, &at_root, image, conditions);
    executor.hold_agents_to(&proof, &proof.fresh);
    // From there the recipe's own steps may not fit.
    executor.take_recipe_as_working();
    let runs = scripted.iter_mut().map(async |(instance, attempt)| {
        let readme = dataset.document(instance)?.unwrap_or_default();
        let is_readme = at_root.recipe.document.to_lowercase().starts_with("readme");
        let set_up = SetUp {
            executor: &executor,
            engine,
            document: if is_readme {
                &readme
            } else {
                at_root.procedure.document().text()
            },
            invented: &(&packages_in(&instance.document, &readme)? - &known),
        };
        task.count(set_up.judge(attempt)).await
    });
    stream::iter(runs)
        .buffer_unordered(engine.projects_at_once())
        .try_collect()
        .await
}

/// Runs the scripts of each repository that has a recipe. Returns the ids of its instances.
pub(crate) async fn execute_on_recipes(
    dataset: &Dataset,
    instances: &[&Instance],
    recipes: &[RecipeFile],
    attempts: &mut Attempts,
    engine: &Engine,
    conditions: &Conditions,
) -> Result<BTreeSet<String>> {
    let recipes = recipes
        .iter()
        .map(|file| Ok((file, file.read()?)))
        .collect::<Result<Vec<_>>>()?;
    let mut covered = BTreeSet::new();
    if attempts
        .values()
        .all(|attempt| !attempt.prediction.sets_up())
    {
        return Ok(covered);
    }
    for (repo, instances) in benchmark::by_repo(instances.iter().copied()) {
        let Some((file, _)) = recipes
            .iter()
            .find(|(file, recipe)| is_for(&file.name, recipe, instances[0]))
        else {
            continue;
        };
        covered.extend(instances.iter().map(|instance| instance.id.clone()));
        let scripted = attempts.values_mut().filter_map(|attempt| {
            let instance = instances
                .iter()
                .find(|instance| instance.id == attempt.prediction.id)?;
            attempt.prediction.sets_up().then_some((*instance, attempt))
        });
        let mut scripted: Vec<_> = scripted.collect();
        if scripted.is_empty() {
            continue;
        }
        engine.sandbox().await?;
        if let Err(error) = run_scripts(dataset, file, &mut scripted, engine, conditions).await {
            let Unavailable(reason) = Unavailable::new(repo, &error);
            scripted
                .iter_mut()
                .for_each(|(_, attempt)| attempt.unjudged = Some(reason.clone()));
        }
    }
    Ok(covered)
}
