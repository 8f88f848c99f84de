//! `breakme retire`

use std::path::PathBuf;

use clap::Args;

use super::print;
use crate::{Result, benchmark};

/// Take an instance, a fault or a project out of a dataset, and keep it out
#[derive(Args, Debug)]
#[command(
    after_help = "Example:\n  breakme retire demo/dataset pantry --reason 'Its check is flaky'"
)]
pub(super) struct Retire {
    dataset: PathBuf,
    /// A project's name, or the start of an instance's or a fault's id
    name: String,
    /// Why; the card shows it
    #[arg(long, value_name = "TEXT")]
    reason: String,
}

impl Retire {
    pub fn run(self) -> Result<()> {
        let (name, retired) = benchmark::retire(&self.dataset, &self.name, &self.reason)?;
        print(format!(
            "Retired the {} {name}. Instances that go with it: {}\n",
            retired.kind,
            retired.instances.len()
        ))
    }
}
