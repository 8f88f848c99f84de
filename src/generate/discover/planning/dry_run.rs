//! What `add` would try. No I/O.

use super::candidate::Candidate;
use super::draft;
use super::plan::{AllowedEdits, plan};
use crate::Result;
use crate::ecosystem::Subject;
use crate::generate::discover::GivenUp;
use crate::generate::discover::RecipeSummary;
use crate::generate::discover::reading::manual::Manual;
use crate::project::recipe::Recipe;

/// The [`plan`] in short, for a dry run. `read` gives the text of a file of the project.
pub(crate) fn summaries(
    read: &dyn Fn(&str) -> Result<String>,
    start: Option<&str>,
    base: &Recipe,
    subject: &Subject<'_>,
    allowed_edits: AllowedEdits,
) -> Result<Vec<RecipeSummary>, GivenUp> {
    let summary = |mut candidate: Candidate| {
        let recipe = draft::draft(&mut candidate, subject)?;
        let procedure =
            recipe.procedure(recipe.documents(&|path| draft::published(&candidate, path))?)?;
        Ok(RecipeSummary::of(subject.name, &recipe, &procedure))
    };
    let manual = Manual::read(read, start, subject);
    let summaries: Vec<Result<RecipeSummary>> = Vec::from_iter(
        plan(&manual, base, subject, allowed_edits)?
            .into_iter()
            .map(summary),
    );
    match summaries.iter().any(Result::is_ok) {
        true => Ok(summaries.into_iter().flatten().collect()),
        false => Ok(summaries.into_iter().collect::<Result<_>>()?),
    }
}
