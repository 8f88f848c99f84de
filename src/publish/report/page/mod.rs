//! The self-contained HTML report. No I/O.

mod charts;
mod details;

use std::collections::BTreeMap;

use minijinja::Environment;
use minijinja::value::Serde;
use serde_json::json;

use super::{Grid, confusion};
use crate::benchmark::{Instance, Proofs, WorldName};
use crate::evaluate::answer::AttemptId;
use crate::evaluate::score::{Answers, Execution, Scores};
use crate::evaluate::trajectory::{Audit, Trajectory};
use crate::project::recipe::Recipe;
use crate::storage::store;

/// What a dataset holds on one world of a recipe.
pub(crate) struct Source {
    pub recipe: Recipe,
    pub document: Option<String>,
    pub proofs: Proofs,
}

pub(crate) struct ReportedAgent {
    pub answers: Answers,
    pub scores: Scores,
    pub trajectories: BTreeMap<AttemptId, (Trajectory, Audit)>,
}

impl ReportedAgent {
    /// Why its scores are not the agent's own, so that it has no rank.
    pub fn flaw(&self) -> Option<String> {
        let Scores {
            missing,
            inconclusive,
            ..
        } = self.scores;
        let flaws = [
            (missing > 0).then(|| format!("unfinished, {missing} missing")),
            (inconclusive > 0).then(|| format!("{inconclusive} inconclusive")),
            (self.answers.execution != Execution::Everything)
                .then(|| "judged by an earlier recipe".to_owned()),
        ];
        flaws
            .into_iter()
            .flatten()
            .reduce(|all, flaw| format!("{all}; {flaw}"))
    }
}

pub(crate) struct Page<'a> {
    pub title: &'a str,
    pub instances: &'a [Instance],
    /// Empty for an imported dataset.
    pub sources: BTreeMap<WorldName<'a>, Source>,
    /// Single faults that were tried and left out.
    pub rejected: usize,
    /// All scored on the same instances.
    pub agents: Vec<ReportedAgent>,
}

impl Page<'_> {
    pub fn render(&self) -> String {
        let confusions = self.agents.iter().map(|agent| Grid {
            title: format!("{}: real and reported types", agent.scores.name),
            ..confusion(&agent.scores)
        });
        let values = json!({
            "title": self.title,
            "instances": self.instances.len(),
            "dataset_bars": charts::dataset_bars(self),
            "standings": charts::standings(&self.agents),
            "completeness": charts::completeness(&self.agents),
            "costs": charts::costs(&self.agents),
            "funnels": charts::funnels(&self.agents),
            "confusions": Vec::from_iter(confusions),
            "scorecards": charts::scorecards(&self.agents),
            "style": include_str!("page.css"),
            "script": include_str!("page.js"),
            // Without `<`, nothing in it can end its element.
            "data": store::to_json(&details::all(self)).replace('<', "\\u003c"),
        });
        Environment::new()
            .render_named_str("page.html", include_str!("page.html"), Serde(values))
            .expect("the template is fixed")
    }
}
