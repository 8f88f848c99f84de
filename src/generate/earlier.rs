//! What the dataset that is in the output folder already knows of each recipe.

use std::path::Path;

use super::{Renewal, Request};
use crate::benchmark::{Agreement, Dataset, Pool, Rejected, Stock};
use crate::execute::{Conditions, Reuse};
use crate::project::recipe::{Project, RecipeFile};
use crate::sandbox::Engine;
use crate::storage::digest;

#[derive(Default)]
pub(super) struct Earlier(Option<(Dataset, Vec<Rejected>)>);

impl Earlier {
    /// Nothing, where there is no dataset that can be read.
    pub fn in_folder(folder: &Path) -> Self {
        let dataset = Dataset::open(folder).ok();
        Self(
            dataset
                .and_then(|dataset| Some((dataset.rejected().ok()?, dataset)))
                .map(|(rejected, dataset)| (dataset, rejected)),
        )
    }

    /// How many instances it has of a project.
    pub fn count_of(&self, repo: &str) -> usize {
        let instances = self.0.iter().flat_map(|(dataset, _)| &dataset.instances);
        instances.filter(|instance| instance.repo == repo).count()
    }

    /// Whether the project is retired, or would be generated from what it was generated from.
    pub async fn stays_as_it_is(
        &self,
        file: &RecipeFile,
        request: &Request<'_>,
        engine: &Engine,
        conditions: &Conditions,
    ) -> bool {
        let (Some((dataset, _)), repo) = (&self.0, &file.name) else {
            return false;
        };
        let manifest = &dataset.manifest;
        let has_its_time = |seconds| {
            dataset
                .recipe_file(repo)
                .read()
                .is_ok_and(|stored| stored.limits.seconds == seconds)
        };
        manifest.has_retired_project(repo)
            || request.renewal == Renewal::Changed
                && conditions.reuse == Reuse::Everything
                && manifest.parameters_of(repo) == request.parameters_of(repo)
                && manifest.disclosure == Some(request.disclosure)
                && conditions.seconds.is_none_or(has_its_time)
                && dataset.is_settled(repo)
                && matches!(
                    dataset.agreement_with(file, engine).await,
                    Ok(Agreement::Same)
                )
    }

    /// Empty unless the recipe, its source and all that decides a proof are as they were. A built-in
    /// image is the same on every machine, and any other has to be the `own_image` of then.
    pub fn stock(
        &self,
        project: &Project,
        own_image: Option<&str>,
        request: &Request<'_>,
        engine: &Engine,
        conditions: &Conditions,
    ) -> Stock {
        let parameters = request.parameters_of(&project.name);
        let mut recipe = project.recipe.clone();
        // Where a folder lies says nothing about its files.
        (recipe.source, recipe.sha256) = (
            crate::project::source::Source::Path(String::new()),
            Some(project.checkout.sha256.clone()),
        );
        let options = (
            parameters.blocking,
            &parameters.reviewer,
            request.disclosure.hosts,
            conditions.seconds,
            engine.allowed_hosts(),
        );
        let key = digest::short(&(
            env!("CARGO_PKG_VERSION"),
            recipe,
            &project.checkout.tag,
            own_image,
            options,
        ));
        let earlier = self
            .0
            .as_ref()
            .filter(|_| conditions.reuse == Reuse::Everything);
        let stock =
            earlier.and_then(|(dataset, rejected)| dataset.stock(&project.name, &key, rejected));
        stock.unwrap_or(Stock {
            pool: Pool {
                key,
                ..Pool::default()
            },
            ..Stock::default()
        })
    }
}
