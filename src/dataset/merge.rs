//! Joins the shards of one generation.

use std::path::{Path, PathBuf};

use super::{Dataset, Manifest, Shard, Writer, verify_or_refuse};
use crate::Result;

/// Returns the number of instances.
pub(crate) fn merge(folders: &[PathBuf], out: &Path) -> Result<usize> {
    let datasets = folders
        .iter()
        .map(|folder| verify_or_refuse(folder))
        .collect::<Result<Vec<_>>>()?;
    datasets.iter().try_for_each(Dataset::require_proofs)?;
    let parts = datasets.iter().map(
        |Dataset {
             folder, manifest, ..
         }| {
            let plan = (&manifest.parameters, &manifest.offered, &manifest.generator);
            (folder.as_path(), manifest.shard, plan)
        },
    );
    Shard::require_all(&Vec::from_iter(parts), "recipes, options or version")?;
    let mut writer = Writer::new(out)?;
    let mut manifest = Manifest {
        shard: Shard::WHOLE,
        ..datasets[0].manifest.clone()
    };
    let (mut instances, mut rejected) = (Vec::new(), Vec::new());
    for dataset in datasets {
        writer.add_files_of(&dataset)?;
        rejected.extend(dataset.rejected()?);
        manifest.skipped.extend(dataset.manifest.skipped);
        manifest.licences.extend(dataset.manifest.licences);
        manifest.set_aside.extend(dataset.manifest.set_aside);
        instances.extend(dataset.instances);
    }
    let count = instances.len();
    writer.finish(manifest, instances, rejected).map(|()| count)
}
