//! Joins the shards of one generation.

use std::path::{Path, PathBuf};

use super::{Dataset, Manifest, Shard, Writer, read_manifest, verify_or_refuse};
use crate::{Error, Result};

/// Also writes what one process would have written and then complained of; see [`shortfall`].
pub(crate) fn merge(folders: &[PathBuf], out: &Path) -> Result<Manifest> {
    let datasets = folders
        .iter()
        .map(|folder| verify_or_refuse(folder))
        .collect::<Result<Vec<_>>>()?;
    datasets.iter().try_for_each(Dataset::require_proofs)?;
    let parts = datasets.iter().map(
        |Dataset {
             folder, manifest, ..
         }| {
            let plan = (
                &manifest.parameters,
                &manifest.offered,
                &manifest.generator,
                manifest.disclosure,
            );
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
        manifest.troubled.extend(dataset.manifest.troubled);
        manifest.licences.extend(dataset.manifest.licences);
        manifest.set_aside.extend(dataset.manifest.set_aside);
        instances.extend(dataset.instances);
    }
    writer.finish(manifest, instances, rejected)?;
    read_manifest(out)
}

/// What a merged dataset lacks.
pub(crate) fn shortfall(manifest: &Manifest) -> Result<()> {
    let list =
        |names: Vec<&String>| Vec::from_iter(names.into_iter().map(String::as_str)).join(", ");
    if !manifest.troubled.is_empty() {
        Err(Error::Infrastructure(format!(
            "trouble cut short {}; run those shards again, and merge again",
            list(Vec::from_iter(&manifest.troubled))
        )))
    } else if !manifest.skipped.is_empty() {
        Err(Error::Finding(format!(
            "these recipes gave no instances: {}; dataset.json says why",
            list(Vec::from_iter(manifest.skipped.keys()))
        )))
    } else if manifest.instances.iter().flatten().next().is_none() {
        Err(Error::Finding(
            "no shard has an instance; try a smaller --errors".to_owned(),
        ))
    } else {
        Ok(())
    }
}
