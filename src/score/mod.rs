//! Matching predictions to faults, running their fixes and scripts, and the metrics.

mod attempt;
mod execute;
mod keep;
mod matching;
mod metrics;

pub(crate) use attempt::{Attempt, Judgement};
pub(crate) use execute::execute;
pub(crate) use metrics::Scores;
