//! Takes one agent's answers in, from a run or a file, and has them run.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::Path;

use super::borrowed::execute_on_recipes;
use super::{Answers, Attempt, Attempts, Execution, execute};
use crate::answer::{self, Prediction};
use crate::dataset::{Dataset, Instance, Selection};
use crate::proof::Conditions;
use crate::recipe::RecipeFile;
use crate::sandbox::Engine;
use crate::{Error, Result, agent, progress};

/// How many cases of one kind a warning names. `--json` has them all.
const MOST_NAMED: usize = 5;

fn warn(what: &str, cases: &[String]) {
    if !cases.is_empty() {
        let more = if cases.len() > MOST_NAMED {
            "\n  ... (--json names all)"
        } else {
            ""
        };
        progress::note(format_args!(
            "warning: {what} ({}):\n  {}{more}",
            cases.len(),
            cases[..cases.len().min(MOST_NAMED)].join("\n  ")
        ));
    }
}

/// Fails if trouble has lowered the scores.
pub(crate) fn require_verdicts(answers: &[&Answers]) -> Result<()> {
    let attempts = answers.iter().flat_map(|answers| answers.attempts.values());
    let troubled: Vec<_> = attempts
        .filter_map(|attempt| Some((&attempt.prediction.id, attempt.trouble()?)))
        .collect();
    if let Some((id, trouble)) = troubled.first() {
        return Err(Error::Infrastructure(format!(
            "inconclusive attempts count as failed ({}); the first is {id}: {trouble}",
            troubled.len()
        )));
    }
    Ok(())
}

impl Answers {
    /// Also says which instances they are scored on: the `selection`, or else those of the run.
    pub fn read<'d>(
        dataset: &'d Dataset,
        path: &Path,
        selection: &Selection,
    ) -> Result<(Self, Vec<&'d Instance>)> {
        let (mut answers, own) = if agent::is_run(path) {
            agent::read_run(path, dataset)?
        } else {
            let (predictions, problems) = answer::read(path, &dataset.instances)?;
            let whole = std::path::absolute(path)?;
            let name = if path.is_dir() {
                whole.file_name()
            } else {
                whole.file_stem()
            };
            let answers = Self {
                name: name.unwrap_or_default().to_string_lossy().into_owned(),
                repeats: predictions.keys().map(|(_, repeat)| *repeat).collect(),
                attempts: predictions
                    .into_iter()
                    .map(|(id, prediction)| (id, Attempt::unexecuted(prediction)))
                    .collect(),
                execution: Execution::Nothing,
                problems,
            };
            (answers, Vec::from_iter(&dataset.instances))
        };
        let instances = if *selection == Selection::default() {
            own
        } else {
            selection.of(dataset)?
        };
        let chosen = BTreeSet::from_iter(instances.iter().map(|instance| &instance.id));
        answers.attempts.retain(|(id, _), _| chosen.contains(id));
        warn(
            "predictions that cannot be read",
            &answers.problems.unparseable,
        );
        warn(
            "predictions for instances that the dataset does not have",
            &answers.problems.unknown,
        );
        warn(
            "repeated predictions, of which the first counts",
            &answers.problems.duplicate,
        );
        warn(
            "fields that are passed over or cannot be right",
            &answers.problems.doubtful,
        );
        if answers.attempts.is_empty() {
            return Err(Error::Input(format!(
                "{} answers no instance of {}; check that the two belong together",
                path.display(),
                dataset.folder.display()
            )));
        }
        let unanswered = answers
            .owed(&instances)
            .filter(|(_, attempt)| attempt.is_none());
        answers.problems.missing = unanswered
            .map(|(instance, _)| instance.name().to_owned())
            .collect();
        warn(
            "instances without a prediction, which count as wrong",
            &answers.problems.missing,
        );
        Ok((answers, instances))
    }

    /// Runs the fixes and scripts, unless that has been done. An imported dataset borrows `recipes`.
    pub async fn execute(
        &mut self,
        dataset: &Dataset,
        instances: &[&Instance],
        recipes: &[RecipeFile],
        engine: &Engine,
        conditions: &Conditions,
    ) -> Result<()> {
        if self.execution != Execution::Nothing {
            return Ok(());
        }
        if dataset.manifest.imported_from.is_some() {
            let attempts = &mut self.attempts;
            let covered =
                execute_on_recipes(dataset, instances, recipes, attempts, engine, conditions)
                    .await?;
            self.execution = Execution::ScriptsOf(covered);
            return Ok(());
        }
        let predictions: Vec<Prediction> = self
            .attempts
            .values()
            .map(|attempt| attempt.prediction.clone())
            .collect();
        let attempts = RefCell::new(Attempts::new());
        let keep = |attempt: &Attempt| {
            attempts
                .borrow_mut()
                .insert(attempt.prediction.attempt_id(), attempt.clone());
            Ok(())
        };
        execute(dataset, &predictions, engine, conditions, keep).await?;
        (self.attempts, self.execution) = (attempts.into_inner(), Execution::Everything);
        Ok(())
    }
}
