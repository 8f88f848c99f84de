//! Joins the shards of one run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::record::{MANIFEST, PREDICTIONS, Part, is_run, read_manifest};
use crate::benchmark::Shard;
use crate::evaluate::answer::Prediction;
use crate::storage::{digest, output, store};
use crate::{Error, Result};

/// Where each file of the shards goes in `out`, and where it comes from.
fn copies(folders: &[PathBuf], out: &Path) -> Result<BTreeMap<PathBuf, PathBuf>> {
    let mut copies = BTreeMap::new();
    for part in [Part::Attempt, Part::Trajectory, Part::NativeTrajectory] {
        for folder in folders {
            for from in part.files(folder)? {
                let to = out
                    .join(part.folder())
                    .join(from.file_name().unwrap_or_default());
                let problem = if to.exists() && digest::of_file(&to)? != digest::of_file(&from)? {
                    format!("would replace {}; name another folder", to.display())
                } else if let Some(twin) = copies.insert(to, from.clone()) {
                    format!("overlaps with {}; keep one of them", twin.display())
                } else {
                    continue;
                };
                return Err(Error::Input(format!("{} {problem}", from.display())));
            }
        }
    }
    Ok(copies)
}

/// Returns the number of attempts.
pub(crate) fn merge(folders: &[PathBuf], out: &Path) -> Result<usize> {
    let (mut parts, mut instances) = (Vec::new(), Some(BTreeSet::new()));
    for folder in folders {
        let mut manifest = read_manifest(folder)?;
        let shard = manifest.selection.shard();
        manifest.selection = manifest.selection.on(Shard::WHOLE);
        instances = instances
            .zip(manifest.instances.take())
            .map(|(all, own)| &all | &own);
        parts.push((folder.as_path(), shard, manifest));
    }
    Shard::require_all(
        &parts,
        "agent, dataset, model, prompts, limits, instances or repeats",
    )?;
    let mut predictions: Vec<Prediction> = Vec::new();
    for folder in folders {
        let path = folder.join(PREDICTIONS);
        let own = path
            .is_file()
            .then(|| store::read_json_lines::<Prediction>(&path))
            .transpose()?;
        let is_kept = |prediction: &Prediction| {
            Part::Attempt
                .path(folder, &prediction.attempt_id())
                .is_file()
        };
        predictions.extend(own.filter(|own| own.iter().all(is_kept)).ok_or_else(|| {
            Error::Input(format!(
                "{} is unfinished; run its command again",
                folder.display()
            ))
        })?);
    }
    predictions.sort_by_key(Prediction::attempt_id);
    parts[0].2.instances = instances;
    let (whole, _lock) = (&parts[0].2, output::lock(out, "run")?);
    if is_run(out) && read_manifest(out)? != *whole {
        return Err(Error::Input(format!(
            "{} holds another run; name another folder",
            out.display()
        )));
    }
    let copies = copies(folders, out)?;
    store::write(&out.join(MANIFEST), store::to_pretty_json(whole))?;
    for (to, from) in copies {
        store::copy(&from, &to)?;
    }
    store::write(&out.join(PREDICTIONS), store::to_json_lines(&predictions))?;
    Ok(predictions.len())
}
