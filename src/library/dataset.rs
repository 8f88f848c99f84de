//! `breakme score`, with its metrics as values.

use std::fmt;
use std::ops::RangeInclusive;
use std::path::Path;

use super::with_engine;
use crate::benchmark::{self, Selection};
use crate::evaluate::intake::{self, Scope};
use crate::evaluate::score::{self, Answers, JudgeReplies};
use crate::execute::Conditions;
use crate::publish::exchange;
use crate::{Metric, Result};

/// A dataset folder, on which answers are scored.
///
/// ```no_run
#[doc = include_str!("../../examples/score.rs")]
/// ```
pub struct Dataset(benchmark::Dataset);

impl Dataset {
    /// Opens a dataset of breakme's, or EnConda-Bench's data where it lies. A corrupt one is refused.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        exchange::open_dataset(folder.as_ref()).map(Self)
    }

    /// The ids of its instances, which predictions name.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.instances.iter().map(|instance| instance.id.as_str())
    }

    /// Scores a file of predictions, a run or a results folder, with the `exact` judge. Fixes and
    /// scripts that have no verdict yet are run in Docker.
    ///
    /// # Errors
    ///
    /// If `answers` answers no instance, or trouble kept an attempt from its verdict. Single
    /// predictions that cannot be read count as missing, and are named on standard error.
    pub fn score(&self, answers: impl AsRef<Path>) -> Result<Scores> {
        let (mut answers, instances) = Answers::read(
            &self.0,
            answers.as_ref(),
            &Selection::default(),
            &Scope::default(),
        )?;
        with_engine(self.0.bundle(), async |engine| {
            answers
                .execute(&self.0, &instances, &[], engine, &Conditions::default())
                .await
        })?;
        Scores::new(&self.0, &instances, &answers)
    }

    /// As [`Dataset::score`], but needs no Docker. Fix accuracy and Pass@1 are then known for a run only.
    pub fn score_without_executing(&self, answers: impl AsRef<Path>) -> Result<Scores> {
        let (answers, instances) = Answers::read(
            &self.0,
            answers.as_ref(),
            &Selection::default(),
            &Scope::default(),
        )?;
        Scores::new(&self.0, &instances, &answers)
    }
}

impl fmt::Debug for Dataset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Dataset").field(&self.0.folder).finish()
    }
}

/// One agent's metrics, over every instance that it was to answer.
#[derive(Clone, Debug)]
pub struct Scores {
    all: score::Scores,
    missing: usize,
}

impl Scores {
    fn new(
        dataset: &benchmark::Dataset,
        instances: &[&benchmark::Instance],
        answers: &Answers,
    ) -> Result<Self> {
        intake::require_verdicts(&[answers])?;
        Ok(Self {
            all: score::Scores::new(
                &dataset.instances,
                instances,
                answers,
                &JudgeReplies::default(),
            ),
            missing: answers.problems.missing.len(),
        })
    }

    /// `None` where there is nothing to measure it on.
    pub fn get(&self, metric: Metric) -> Option<f64> {
        self.all.grouped.overall.get(metric)
    }

    /// Its 95% interval, from how the projects vary. One project gives none.
    pub fn interval(&self, metric: Metric) -> Option<RangeInclusive<f64>> {
        self.all
            .intervals
            .get(&metric)
            .map(|[low, high]| *low..=*high)
    }

    /// How many predictions are missing. They count as wrong.
    pub fn missing(&self) -> usize {
        self.missing
    }
}
