//! How much of a recipe an agent cannot do without.

use serde::Serialize;

use crate::ecosystem::{self, Purpose};
use crate::execute::{Conditions, Executor, Round};
use crate::fault::Step;
use crate::progress::Task;
use crate::project::recipe::{Origin, Recipe, RecipeFile};
use crate::sandbox::Engine;
use crate::{Error, Result};

#[derive(Debug, Serialize)]
pub(crate) struct Depth {
    pub name: String,
    pub steps: usize,
    /// Sentences, snippets and answers.
    pub worded_steps: usize,
    pub services: usize,
    pub documents: usize,
    pub promises: usize,
    /// Of the steps and the check, in one fresh container.
    pub seconds: u64,
    pub usual_install_passes: bool,
    /// Counted from 1: the steps without which the run fails, and those without which it passes.
    pub necessary: Vec<usize>,
    pub needless: Vec<usize>,
}

/// Lower for a step whose absence is likely to show soon, which is a short run.
fn likely_cost(step: &Step) -> u8 {
    match ecosystem::calls(step.text())
        .iter()
        .map(|call| call.intent.purpose)
        .max()
    {
        Some(Purpose::Clone | Purpose::Enter | Purpose::CreateEnvironment | Purpose::Configure) => {
            0
        }
        Some(Purpose::Test | Purpose::Activate) => 2,
        _ => 1,
    }
}

/// Whether a repair has put the step in, so that the documents do not ask for it.
fn is_added(step: &Step, recipe: &Recipe) -> bool {
    let mut additions = recipe
        .patch
        .iter()
        .filter(|hunk| !hunk.old.contains(step.text()));
    recipe.origin == Origin::Repaired && additions.any(|hunk| hunk.new.contains(step.text()))
}

/// Proves the recipe, and runs it without each repair in turn, and then without each other step
/// until `enough` have shown to be necessary.
pub(crate) async fn measure(
    file: &RecipeFile,
    enough: usize,
    engine: &Engine,
    conditions: &Conditions,
) -> Result<Depth> {
    let task = Task::new(&file.name);
    task.stage("proving it", 0);
    let (project, sandbox) = (file.load(engine).await?, engine.sandbox().await?);
    let executor = Executor::new(
        sandbox,
        &project,
        sandbox.image(&project.recipe.image).await?,
        conditions,
    );
    let proof = executor
        .prove_recipe()
        .await?
        .map_err(|flaw| flaw.into_error(&project).at(file.path.display()))?;
    let (recipe, steps) = (&project.recipe, project.procedure.original_steps());
    let passes = |run: crate::execute::Run| match run.trouble() {
        Some(trouble) => Err(Error::from(trouble.clone()).at(file.path.display())),
        None => Ok(run.passed()),
    };
    task.stage("trying the usual install, and leaving steps out", 0);
    let mut depth = Depth {
        name: file.name.clone(),
        steps: steps.len(),
        worded_steps: recipe.steps.iter().filter(|step| step.is_worded()).count(),
        services: recipe.probes().len(),
        documents: 1 + recipe.further_documents().len(),
        promises: recipe.check.promises.len(),
        seconds: proof.fresh.milliseconds.iter().sum::<u64>().div_ceil(1000),
        usual_install_passes: passes(executor.try_usual_install().await?)?,
        necessary: Vec::new(),
        needless: Vec::new(),
    };
    let mut order = Vec::from_iter(0..steps.len());
    order.sort_by_key(|index| {
        (
            !is_added(&steps[*index], recipe),
            likely_cost(&steps[*index]),
        )
    });
    for index in order {
        if depth.necessary.len() >= enough && !is_added(&steps[index], recipe) {
            break;
        }
        let others = [&steps[..index], &steps[index + 1..]].concat();
        match passes(executor.run(&others, Round::First).await?)? {
            true => depth.needless.push(index + 1),
            false => depth.necessary.push(index + 1),
        }
    }
    depth.necessary.sort_unstable();
    depth.needless.sort_unstable();
    Ok(depth)
}
