//! `breakme mutators`

use clap::Args;

use super::print;
use crate::Result;
use crate::ecosystem::{self, Listed};
use crate::publish::report;
use crate::storage::store;

/// List the mutators and drifts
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
            return print(store::to_pretty_json(&ecosystem::catalogue()));
        }
        let row = |listed: &Listed| {
            let presets = [(listed.is_hard, "hard"), (listed.is_easy, "easy")];
            let presets = presets
                .into_iter()
                .filter_map(|(has, name)| has.then_some(name));
            vec![
                listed.error_type.to_string(),
                listed.name.to_owned(),
                listed.family.to_string(),
                Vec::from_iter(presets).join(", "),
                [listed.field_kinds, &listed.hard_kinds].concat().join(", "),
            ]
        };
        print(report::table(
            &["type", "name", "family", "presets", "imitates"],
            5,
            ecosystem::catalogue().iter().map(row),
        ))
    }
}
