//! Agents, their predictions, and the runs that record their attempts.

mod attempts;
mod baseline;
mod prediction;

pub(crate) use attempts::{read_run, run};
pub(crate) use baseline::Agent;
pub(crate) use prediction::{Claim, Prediction, read_predictions};
