//! Checks the documents by the steps, check and placeholders of a recipe that may be older than they are.

use super::{Breakage, Checked};
use crate::execute::{Outcome, Stage};
use crate::fault::Quote;
use crate::generate::discover::carry::{carry, with_newcomers};
use crate::generate::discover::planning::literal::is_typed;
use crate::generate::discover::reading::manual::Page;
use crate::generate::discover::trying::search::{Search, given_up};
use crate::generate::discover::trying::trial::last_lines;
use crate::project::recipe::{Check, Origin, Recipe};
use crate::sandbox::Trouble;
use crate::{Error, Result, progress};

/// Steps that stood in the order of their page still go by it, if some have changed places.
fn follow_the_page(steps: &mut [Quote], earlier: &[Quote]) {
    for run in steps.chunk_by_mut(|one, other| one.file == other.file) {
        let file = run[0].file.clone();
        if earlier
            .iter()
            .filter(|step| step.file == file)
            .is_sorted_by_key(|step| step.line)
        {
            run.sort_by_key(|step| step.line);
        }
    }
}

/// The commands that a reader types in the blocks that hold `steps`.
fn in_their_blocks(page: &Page, file: Option<&String>, steps: &[Quote]) -> Vec<Quote> {
    let is_step = |line: usize| {
        steps
            .iter()
            .any(|step| step.file.as_ref() == file && step.line == line && !step.is_worded())
    };
    let own = Vec::from_iter(
        page.items
            .iter()
            .filter(|item| is_step(item.command.line())),
    );
    let items = page
        .items
        .iter()
        .filter(|item| is_typed(item) && own.iter().any(|step| step.shares_block_with(item)));
    Vec::from_iter(items.map(|item| Quote {
        file: file.cloned(),
        ..Quote::of(&item.command)
    }))
}

/// `recipe` for the documents as they are now. Its repairs and its day are left out: a reader has neither.
fn for_today(recipe: &Recipe, search: &Search<'_>) -> Result<Recipe> {
    let read = |path: &str| search.checkout.read(path);
    let unpatched = Recipe {
        patch: Vec::new(),
        origin: Origin::AsWritten,
        as_of: None,
        sha256: None,
        ..recipe.clone()
    };
    let (mut today, notes) = carry(&unpatched, &read)?;
    notes
        .iter()
        .for_each(|note| progress::note(format_args!("note: {note}")));
    follow_the_page(&mut today.steps, &recipe.steps);
    let mut files = Vec::from_iter(today.steps.iter().map(|step| step.file.clone()));
    files.dedup();
    for file in files {
        let path = file.as_ref().unwrap_or(&recipe.document);
        let found = in_their_blocks(
            &Page::new(path, read(path)?, search.subject)?,
            file.as_ref(),
            &today.steps,
        );
        today.steps = with_newcomers(&today.steps, &found, |_| true);
    }
    today.already_broken.clear();
    today.withhold = Some(Default::default());
    match today.steps.is_empty() {
        true => Err(Error::Input(format!(
            "{} has none of its recipe's steps; run `breakme add` again",
            recipe.document
        ))),
        false => Ok(today),
    }
}

pub(super) async fn check(
    search: &Search<'_>,
    recipe: &Recipe,
    given: Option<&str>,
) -> Result<Checked> {
    let mut recipe = for_today(recipe, search)?;
    if let Some(run) = given {
        recipe.check = Check {
            run: run.to_owned(),
            inherit: recipe.check.inherit,
            ..Check::default()
        };
    }
    let project = search.project(recipe)?;
    search.task.stage("following its steps", 0);
    let run = search
        .executor(&project)
        .await?
        .run_working_recipe()
        .await?;
    let (recipe, steps) = (&project.recipe, project.procedure.steps());
    let file_of = |at: usize| steps[at].file().unwrap_or(&recipe.document);
    let (at, problem) = match &run.outcome {
        Outcome::Passed => (None, String::new()),
        Outcome::Failed {
            at: Stage::Step(number),
            exit_code,
        } => (
            Some(number - 1),
            format!("failed with exit code {exit_code}"),
        ),
        Outcome::Inconclusive {
            at: Stage::Step(number),
            trouble: Trouble::Limit(limit),
        } => (Some(number - 1), format!("was stopped: {limit}")),
        Outcome::Failed {
            at: Stage::Check, ..
        } => {
            let broken = recipe
                .check
                .broken_promise(&run.log)
                .map(|promise| format!("this does not hold: {}", promise.goal));
            let failure =
                broken.unwrap_or_else(|| format!("the check `{}` failed", recipe.check.run));
            (
                Some(steps.len() - 1),
                format!("was the last step, and then {failure}"),
            )
        }
        _ => return Err(Error::Infrastructure(given_up(&run, &project).detail)),
    };
    let breakage = at.filter(|at| *at < steps.len()).map(|at| Breakage {
        file: file_of(at).to_owned(),
        line: steps[at].line(),
        command: steps[at].text().to_owned(),
        problem,
        log: last_lines(&run.log),
    });
    Ok(Checked {
        works: run.passed(),
        steps: Vec::from_iter(
            steps
                .iter()
                .enumerate()
                .map(|(at, step)| format!("{}:{}: {}", file_of(at), step.line(), step.text())),
        ),
        check: Some(recipe.check.run.clone()),
        breakage,
        ..Checked::default()
    })
}
