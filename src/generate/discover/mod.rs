//! Finds the working path through a project's documents, and writes it down as a proven recipe.

mod author;
mod checks;
mod documents;
mod draft;
mod item;
mod list;
mod outcome;
mod placement;
mod plan;
mod recipe_files;
mod repair;
mod route;
mod search;
mod style;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use item::{Item, classify};
pub(crate) use list::{Wanted, read_list};
pub(crate) use outcome::{GivenUp, Reason, RecipeSummary};
pub(crate) use plan::{AllowedEdits, summaries};
use search::Search;

use crate::ecosystem::Subject;
use crate::execute::Conditions;
use crate::progress::Task;
use crate::project::recipe::{Check, Recipe};
use crate::project::source::{self, Checkout, Source};
use crate::sandbox::{Builtin, Engine};
use crate::storage::cache::CachePart;
use crate::storage::{digest, store};

/// How projects are added.
pub(crate) struct Adder<'a> {
    pub engine: &'a Engine,
    pub conditions: &'a Conditions,
    /// Where recipes are written.
    pub repos: &'a Path,
    /// What the paths of sources are relative to.
    pub base: &'a Path,
    pub allowed_edits: AllowedEdits,
    /// For the trials of one project.
    pub budget: Duration,
    /// Searches again even where there is a recipe or an outcome.
    pub force: bool,
}

impl Adder<'_> {
    /// The checkout, its name, and a recipe that names it.
    async fn open(&self, source: &Source) -> Result<(Checkout, String, Recipe), GivenUp> {
        let checkout = source::fetch(
            &source.clone().localized(self.base),
            None,
            self.base,
            source::GitHosts::Any,
            self.engine,
        )
        .await?;
        let name = recipe_files::project_name(&checkout, self.base);
        let mut base = Recipe::new(
            recipe_files::source_from(self.repos, &checkout, self.base)?,
            String::new(),
        );
        base.sha256 = Some(checkout.sha256.clone());
        Ok((checkout, name, base))
    }

    /// What would be tried, best first.
    pub async fn dry_run(&self, source: &Source) -> Result<Vec<RecipeSummary>, GivenUp> {
        let (checkout, name, base) = self.open(source).await?;
        let subject = Subject {
            name: &name,
            facts: &checkout.facts,
        };
        summaries(
            &|path| checkout.read(path),
            &base,
            &subject,
            self.allowed_edits,
        )
    }

    pub async fn add(
        &self,
        source: &Source,
        check: Option<&Check>,
    ) -> Result<RecipeSummary, GivenUp> {
        let task = Task::new(source);
        task.stage("getting the source", 0);
        let (checkout, name, base) = self.open(source).await?;
        let checkout = Arc::new(checkout);
        let subject = Subject {
            name: &name,
            facts: &checkout.facts,
        };
        let search = Search {
            engine: self.engine,
            conditions: self.conditions,
            checkout: Arc::clone(&checkout),
            subject: &subject,
            check,
            task: &task,
        };
        let (file, known) = recipe_files::file_for(self.repos, &name, &base.source, &checkout);
        if let Some(mut known) = known.filter(|known| {
            !self.force && check.is_none() && known.sha256.iter().all(|pin| *pin == checkout.sha256)
        }) {
            task.stage(
                format_args!(
                    "proving {}, which has this source; --force searches again",
                    file.path.display()
                ),
                0,
            );
            known.folder.get_or_insert_with(|| file.name.clone());
            return Ok(RecipeSummary::of(&file.name, &search.prove(known).await??));
        }
        let candidates = plan::plan(
            &|path| checkout.read(path),
            &base,
            &subject,
            self.allowed_edits,
        )?;
        // Building the likeliest image is no part of the project's budget.
        self.engine
            .sandbox()
            .await?
            .image(&Builtin::full_name(&draft::image(
                &candidates[0].route,
                &subject,
            )))
            .await?;
        let mut failures = Vec::new();
        let Some(recipe) =
            tokio::time::timeout(self.budget, search.first_proven(candidates, &mut failures))
                .await
                .unwrap_or_else(|_| {
                    failures.insert(
                        0,
                        GivenUp {
                            reason: Reason::OutOfTime,
                            detail: format!(
                                "nothing was proven within {} seconds; raise --budget",
                                self.budget.as_secs()
                            ),
                        },
                    );
                    Ok(None)
                })?
        else {
            let reason = failures[0].reason;
            let details: Vec<String> = failures.into_iter().map(|failure| failure.detail).collect();
            return Err(GivenUp {
                reason,
                detail: details.join("\nand on another route, "),
            });
        };
        // Chosen again: another project of a list may have taken the name by now.
        let (file, _) = recipe_files::file_for(self.repos, &name, &base.source, &checkout);
        recipe_files::write(&file, &recipe)?;
        Ok(RecipeSummary::of(&file.name, &recipe))
    }

    /// As [`Adder::add`], but takes up the outcome of an earlier invocation with the same list.
    pub async fn add_listed(&self, wanted: &Wanted) -> Result<RecipeSummary, GivenUp> {
        let source = wanted.source.clone().map_err(|detail| GivenUp {
            reason: Reason::NoSource,
            detail,
        })?;
        let places = [self.repos, self.base].map(|path| {
            std::path::absolute(path)
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        });
        let key = digest::of_value(&(
            env!("CARGO_PKG_VERSION"),
            places,
            &source,
            &wanted.check,
            self.allowed_edits,
            self.budget,
        ));
        let record = self
            .engine
            .cache()
            .part(CachePart::Runs)
            .join(format!("added-{key}.json"));
        // What is on this machine may have been edited since.
        match store::read_json::<Result<RecipeSummary, GivenUp>>(&record)
            .ok()
            .filter(|_| !self.force && !source.is_local())
        {
            Some(Ok(summary)) if self.repos.join(format!("{}.toml", summary.name)).is_file() => {
                return Ok(summary);
            }
            Some(Err(given_up)) => return Err(given_up),
            _ => {}
        }
        let outcome = self.add(&source, wanted.check.as_ref()).await;
        if !outcome.as_ref().is_err_and(|given_up| {
            matches!(given_up.reason, Reason::Infrastructure | Reason::NoSource)
        }) {
            store::write(&record, store::to_json(&outcome))?;
        }
        outcome
    }
}
