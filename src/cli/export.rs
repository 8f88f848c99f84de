//! `breakme export`

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::{SandboxOptions, print};
use crate::dataset::Dataset;
use crate::{Result, exchange};

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    /// A folder per instance, to replay with plain `docker run`
    Scripts,
}

/// Write a dataset in a form that needs no breakme
#[derive(Args, Debug)]
#[command(after_help = "Example:\n  breakme export scripts demo/dataset --out replays")]
pub(super) struct Export {
    format: Format,
    dataset: PathBuf,
    /// The folder to write
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

impl Export {
    pub async fn run(self) -> Result<()> {
        let Format::Scripts = self.format;
        let dataset = Dataset::open(&self.dataset)?;
        let exported = SandboxOptions::default()
            .with_engine(dataset.bundle(), async |engine| {
                exchange::export_scripts(&dataset, &self.out, engine).await
            })
            .await?;
        let mut text = format!(
            "{} instances in {}\n",
            exported.instances,
            self.out.display()
        );
        if exported.needing_gate > 0 {
            text += &format!(
                "{} left out: they need the gate, or an invented package name would reach a registry\n",
                exported.needing_gate
            );
        }
        print(text)
    }
}
