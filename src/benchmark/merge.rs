//! Joins the shards of one generation.

use std::path::{Path, PathBuf};

use super::{Dataset, Manifest, OtherProjects, Records, Shard, Writer, verify_or_refuse};
use crate::{Error, Result};

pub(crate) struct Merged {
    /// With those of the projects that the folder had before.
    pub instances: usize,
    /// What one process would have complained of, after writing the same.
    pub shortfall: Result<()>,
}

pub(crate) fn merge(folders: &[PathBuf], out: &Path) -> Result<Merged> {
    let datasets = folders
        .iter()
        .map(|folder| verify_or_refuse(folder))
        .collect::<Result<Vec<_>>>()?;
    datasets.iter().try_for_each(Dataset::require_proofs)?;
    if let Some(cut) = datasets
        .iter()
        .find(|dataset| !dataset.manifest.unfinished.is_empty())
    {
        return Err(Error::Input(format!(
            "{} is unfinished; run its command again",
            cut.folder.display()
        )));
    }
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
    let mut writer = Writer::new(out, &Vec::from_iter(folders.iter().map(PathBuf::as_path)))?;
    let mut manifest = Manifest {
        shard: Shard::WHOLE,
        ..datasets[0].manifest.clone()
    };
    let (mut instances, mut rejected) = (Vec::new(), Vec::new());
    for dataset in datasets {
        writer.add_files_of(&dataset, |_| true)?;
        rejected.extend(dataset.rejected()?);
        manifest.skipped.extend(dataset.manifest.skipped);
        manifest.troubled.extend(dataset.manifest.troubled);
        manifest.licences.extend(dataset.manifest.licences);
        manifest.set_aside.extend(dataset.manifest.set_aside);
        manifest.retired.extend(dataset.manifest.retired);
        manifest
            .other_parameters
            .extend(dataset.manifest.other_parameters);

        instances.extend(dataset.instances);
    }
    let shortfall = shortfall(&manifest, instances.len());
    if let Some(lost) = writer
        .earlier()
        .and_then(|earlier| earlier.emptied_by(&manifest, &instances))
    {
        let cause = shortfall
            .err()
            .unwrap_or_else(|| Error::Finding("name another folder".to_owned()));
        return Err(cause.at(format_args!(
            "nothing was written: the earlier dataset in {} would lose {lost}",
            out.display()
        )));
    }
    let manifest = writer.finish(
        Records {
            manifest,
            instances,
            rejected,
        },
        OtherProjects::Keep,
    )?;
    Ok(Merged {
        instances: manifest.instances.iter().flatten().count(),
        shortfall,
    })
}

fn shortfall(manifest: &Manifest, instances: usize) -> Result<()> {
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
    } else if instances == 0 {
        Err(Error::Finding(
            "no shard has an instance; try a smaller --errors".to_owned(),
        ))
    } else {
        Ok(())
    }
}
