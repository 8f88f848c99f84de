//! `breakme show`

use std::path::PathBuf;

use clap::Args;

use super::print;
use crate::Result;
use crate::benchmark::Dataset;
use crate::publish::report;

/// Print an instance's diff and proof, or list the instances
#[derive(Args, Debug)]
#[command(after_help = "Example:\n  breakme show demo/dataset 3f2a")]
pub(super) struct Show {
    dataset: PathBuf,
    /// An instance's id, or the beginning of it
    id: Option<String>,
}

impl Show {
    pub fn run(self) -> Result<()> {
        let dataset = Dataset::open(&self.dataset)?;
        let Some(id) = self.id else {
            return print(report::instances(&dataset.instances));
        };
        let instance = dataset.find(&id)?;
        if instance.imported.is_some() {
            return print(report::imported_instance(
                instance,
                &dataset.document(instance)?.unwrap_or_default(),
            ));
        }
        let recipe = dataset.recipe(instance.world_name())?;
        print(report::instance(
            instance,
            &recipe,
            dataset.document(instance)?.as_deref(),
            &dataset.proofs(instance.world_name())?,
        ))
    }
}
