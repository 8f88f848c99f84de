//! `breakme import`

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::print;
use crate::Result;
use crate::publish::exchange::enconda;

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    /// EnConda-Bench's Benchmark_Data, or the Enconda-bench folder in it
    Enconda,
}

/// Take in another benchmark's instances, unproven and unlocated
#[derive(Args, Debug)]
#[command(
    after_help = "Example:\n  breakme import enconda EnConda-Bench/Benchmark_Data --out enconda"
)]
pub(super) struct Import {
    format: Format,
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The dataset folder
    #[arg(long, value_name = "DATASET")]
    out: PathBuf,
}

impl Import {
    pub fn run(self) -> Result<()> {
        let dataset = match self.format {
            Format::Enconda => enconda::import(&self.folder, &self.out)?,
        };
        print(format!(
            "{} instances with {} errors from {} repositories in {}, unproven and unlocated\n",
            dataset.instances.len(),
            dataset
                .instances
                .iter()
                .map(|instance| instance.faults.len())
                .sum::<usize>(),
            dataset.by_repo().len(),
            self.out.display()
        ))
    }
}
