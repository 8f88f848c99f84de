//! `breakme score`

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use clap::Args;

use super::{SandboxOptions, print};
use crate::agent::{self, Prediction};
use crate::dataset::Dataset;
use crate::proof::Reuse;
use crate::score::{self, Attempt, Scores};
use crate::{Error, Result, progress, report, store};

/// Score a run, or a file of predictions
#[derive(Args, Debug)]
#[command(after_help = "Example:\n  breakme score demo/dataset predictions.jsonl --json")]
pub(super) struct Score {
    dataset: PathBuf,
    /// A run's folder, or a JSON Lines file of predictions
    answers: PathBuf,
    /// Run no fix or script, which needs no Docker; a run's recorded verdicts still count
    #[arg(long)]
    no_execute: bool,
    /// Print the scores as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sandbox: SandboxOptions,
}

fn warn(what: &str, ids: &[&str]) {
    if !ids.is_empty() {
        let more = if ids.len() > 5 { ", ..." } else { "" };
        progress::note(format_args!(
            "warning: {what} ({}): {}{more}",
            ids.len(),
            ids[..ids.len().min(5)].join(", ")
        ));
    }
}

/// Prints the scores, and then fails if trouble has lowered them.
pub(super) fn print_scores(
    scores: &Scores,
    attempts: &BTreeMap<String, Attempt>,
    json: bool,
) -> Result<()> {
    print(if json {
        store::to_pretty_json(scores)
    } else {
        report::scores(&[("score", scores)])
    })?;
    match attempts
        .iter()
        .find_map(|(id, attempt)| Some((id, attempt.trouble()?)))
    {
        Some((id, trouble)) => Err(Error::Infrastructure(format!(
            "inconclusive attempts count as failed ({}); the first is {id}: {trouble}",
            scores.inconclusive
        ))),
        None => Ok(()),
    }
}

impl Score {
    fn predictions(&self, dataset: &Dataset) -> Result<BTreeMap<String, Prediction>> {
        let known: BTreeSet<&str> = dataset
            .instances
            .iter()
            .map(|instance| instance.id.as_str())
            .collect();
        let all = agent::read_predictions(&self.answers)?;
        let (mut predictions, mut unknown, mut repeated) =
            (BTreeMap::new(), Vec::new(), Vec::new());
        for prediction in &all {
            let id = prediction.id.trim().to_lowercase();
            if !known.contains(id.as_str()) {
                unknown.push(prediction.id.as_str());
            } else if predictions.contains_key(&id) {
                repeated.push(prediction.id.as_str());
            } else {
                predictions.insert(
                    id.clone(),
                    Prediction {
                        id,
                        ..prediction.clone()
                    },
                );
            }
        }
        warn(
            "predictions for ids that the dataset does not have",
            &unknown,
        );
        warn("repeated predictions, of which the first counts", &repeated);
        Ok(predictions)
    }

    async fn attempts(&self, dataset: &Dataset) -> Result<BTreeMap<String, Attempt>> {
        let predictions = self.predictions(dataset)?;
        if self.no_execute {
            return Ok(predictions
                .into_iter()
                .map(|(id, prediction)| (id, Attempt::unexecuted(prediction)))
                .collect());
        }
        let conditions = self.sandbox.conditions(Reuse::Everything)?;
        let attempts = RefCell::new(BTreeMap::new());
        let keep = |attempt: &Attempt| {
            attempts
                .borrow_mut()
                .insert(attempt.prediction.id.clone(), attempt.clone());
            Ok(())
        };
        self.sandbox
            .with_engine(dataset.bundle(), async |engine| {
                score::execute(dataset, &predictions, engine, &conditions, keep).await
            })
            .await?;
        Ok(attempts.into_inner())
    }

    pub async fn run(self) -> Result<()> {
        let dataset = Dataset::open(&self.dataset)?;
        let is_run = self.answers.is_dir();
        let attempts = if is_run {
            agent::read_run(&self.answers, &dataset)?
        } else {
            self.attempts(&dataset).await?
        };
        if attempts.is_empty() {
            return Err(Error::Input(format!(
                "{} answers no instance of {}; check that the two belong together",
                self.answers.display(),
                self.dataset.display()
            )));
        }
        let ids = dataset
            .instances
            .iter()
            .map(|instance| instance.id.as_str());
        warn(
            "instances without a prediction, which count as wrong",
            &ids.filter(|id| !attempts.contains_key(*id))
                .collect::<Vec<_>>(),
        );
        print_scores(
            &Scores::new(&dataset.instances, &attempts, is_run || !self.no_execute),
            &attempts,
            self.json,
        )
    }
}
