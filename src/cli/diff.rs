//! `breakme diff`

use std::path::PathBuf;

use clap::Args;

use super::print;
use crate::Result;
use crate::benchmark::{Changes, Dataset};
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
}

fn text(changes: &Changes<'_>) -> String {
    let mut lines = Vec::from_iter(
        changes
            .parameters
            .iter()
            .map(|(name, [was, now])| format!("parameter {name}: {was} became {now}")),
    );
    lines.extend(changes.files.iter().map(|path| format!("changed: {path}")));
    for (repo, faults) in &changes.faults {
        lines.push(format!(
            "{repo} has another document: {} faults are the same, {} reworded, {} removed and {} added; {} instances carry over",
            faults.same.len(),
            faults.reworded.len(),
            faults.removed.len(),
            faults.added.len(),
            changes.carried[repo].len()
        ));
    }
    for (what, projects) in [("removed", &changes.removed), ("added", &changes.added)] {
        lines.extend(
            projects
                .iter()
                .map(|(repo, ids)| format!("{what}: {} instances of {repo}", ids.len())),
        );
    }
    lines.push(format!(
        "{} instances are in both, {} of them with another split or other labels\n",
        changes.kept,
        changes.reclassified.len()
    ));
    lines.join("\n")
}

impl Diff {
    pub fn run(self) -> Result<()> {
        let (earlier, later) = (Dataset::open(&self.earlier)?, Dataset::open(&self.later)?);
        let changes = Changes::between(&earlier, &later);
        print(if self.json {
            store::to_pretty_json(&changes)
        } else {
            text(&changes)
        })
    }
}
