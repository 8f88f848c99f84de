//! Matching predictions to faults, running their fixes and scripts, and the metrics.

mod attempt;
mod borrowed;
mod conduct;
mod confusion;
pub(crate) mod enconda;
mod examiner;
mod execute;
mod floors;
mod grade;
mod groups;
mod judge;
mod keep;
mod matching;
mod metric;
mod repair;
mod scores;
mod set_up;
mod statistics;

pub(crate) use attempt::{Attempt, Attempts, Judgement};
pub(crate) use borrowed::execute_on_recipes;
pub(crate) use conduct::{Boundary, Conduct};
pub(crate) use confusion::Confusion;
pub(crate) use examiner::{Examiner, Unavailable};
pub(crate) use execute::execute;

pub(crate) use floors::{Floor, flag_all};
pub(crate) use grade::{Answers, Execution, FaultGrade, Grade};
pub(crate) use groups::{Dimension, difficulties};
pub(crate) use judge::{Question, Topic, Verdicts};
pub use metric::Metric;
pub(crate) use metric::Tally;
pub(crate) use repair::Repair;
pub(crate) use scores::{Difference, Scores, Standing, compare};
pub(crate) use statistics::{Interval, kappa};
