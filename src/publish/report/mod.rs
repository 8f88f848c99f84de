//! Views for a terminal, scores as JSON, CSV and Markdown, and the HTML report. No I/O.

mod added;
mod audit;
mod enconda;
mod generation;
mod instance;
mod page;
mod score_data;
mod scores;
mod table;
pub(crate) mod verification;

pub(crate) use added::{outcomes, summary};
pub(crate) use audit::{audit, run_audit};
pub(crate) use enconda::{enconda_json, enconda_table};
pub(crate) use generation::{forecast, generation};
pub(crate) use instance::{imported_instance, instance, instances};
pub(crate) use page::{Page, ReportedAgent, Source};
pub(crate) use score_data::{comparison_csv, comparison_json, scores_csv, scores_json};
pub(crate) use scores::{breakdown, comparison, confusion, headline, method};
pub(crate) use table::{Grid, table};
