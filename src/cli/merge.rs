//! `breakme merge`

use std::path::PathBuf;

use clap::Args;

use super::print;
use crate::{Result, dataset};

/// Join the shards of a dataset
#[derive(Args, Debug)]
#[command(after_help = "Example:\n  breakme merge shard-0 shard-1 --out whole")]
pub(super) struct Merge {
    /// Every shard, once
    #[arg(required = true)]
    datasets: Vec<PathBuf>,
    /// The joined dataset's folder
    #[arg(long, value_name = "DATASET")]
    out: PathBuf,
}

impl Merge {
    pub fn run(self) -> Result<()> {
        let instances = dataset::merge(&self.datasets, &self.out)?;
        print(format!("{instances} instances in {}\n", self.out.display()))
    }
}
