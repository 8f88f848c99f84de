//! `breakme diff`

use std::path::PathBuf;

use clap::Args;

use super::print;
use crate::Result;
use crate::benchmark::{Changes, Dataset};
use crate::publish::report::changes;
use crate::storage::store;

/// Say what changed between two datasets
#[derive(Args, Debug)]
#[command(after_help = "Example:\n  breakme diff datasets/core regenerated")]
pub(super) struct Diff {
    earlier: PathBuf,
    later: PathBuf,
    /// Print the changes as JSON, with every id
    #[arg(long)]
    json: bool,
    /// Print them as Markdown, for a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
}

impl Diff {
    pub fn run(self) -> Result<()> {
        let (earlier, later) = (Dataset::open(&self.earlier)?, Dataset::open(&self.later)?);
        let changes = Changes::between(&earlier, &later);
        print(match (self.json, self.markdown) {
            (true, _) => store::to_pretty_json(&changes),
            (_, true) => changes::markdown(&changes, &later)?,
            _ => changes::text(&changes, &later)?,
        })
    }
}
