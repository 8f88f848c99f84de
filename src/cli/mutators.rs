//! `breakme mutators`

use clap::Args;
use serde_json::json;

use super::print;
use crate::Result;
use crate::ecosystem::{self, Mutator};
use crate::publish::report;
use crate::storage::store;

/// List the mutators
#[derive(Args, Debug)]
#[command(after_help = "Example:\n  breakme mutators --json")]
pub(super) struct Mutators {
    /// Print them as JSON
    #[arg(long)]
    json: bool,
}

impl Mutators {
    pub fn run(self) -> Result<()> {
        if self.json {
            let entry = |mutator: &&Mutator| json!({"name": mutator.name, "type": mutator.error_type, "field_kinds": mutator.field_kinds});
            return print(store::to_pretty_json(
                &ecosystem::mutators().iter().map(entry).collect::<Vec<_>>(),
            ));
        }
        let row = |mutator: &&Mutator| {
            vec![
                mutator.error_type.to_string(),
                mutator.name.to_owned(),
                mutator.field_kinds.join(", "),
            ]
        };
        print(report::table(
            &["type", "name", "imitates"],
            3,
            ecosystem::mutators().iter().map(row),
        ))
    }
}
