//! Taking an instance, a fault or a project out of a dataset for good.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Dataset, Retired, RetiredKind, Writer, verify_or_refuse};
use crate::{Error, Result};

/// What `given` means: a project's name, or the start of an instance's or a fault's id.
fn named(dataset: &Dataset, given: &str) -> Result<(RetiredKind, String)> {
    let (manifest, folder) = (&dataset.manifest, dataset.folder.display());
    let offered = manifest
        .offered
        .iter()
        .chain(dataset.instances.iter().map(|instance| &instance.repo));
    if let Some(repo) = offered
        .into_iter()
        .find(|repo| repo.eq_ignore_ascii_case(given))
    {
        return Ok((RetiredKind::Project, repo.clone()));
    } else if let Some(retired) = manifest.retired.get(given) {
        return Ok((retired.kind, given.to_owned()));
    }
    let (start, mut found) = (given.to_lowercase(), Vec::new());
    for kind in [RetiredKind::Instance, RetiredKind::Fault] {
        let ids = BTreeSet::from_iter(
            dataset
                .instances
                .iter()
                .flat_map(|instance| kind.names_in(instance)),
        );
        found.extend(
            ids.into_iter()
                .filter(|id| id.starts_with(&start))
                .map(|id| (kind, id.clone())),
        );
    }
    match (found.pop(), found.is_empty() && !given.is_empty()) {
        (Some(only), true) => Ok(only),
        (Some(_), false) => Err(Error::Input(format!(
            "several ids begin with `{given}`; give more of it"
        ))),
        (None, _) => Err(Error::Input(format!(
            "{folder} has no instance, fault or project `{given}`; `breakme show {folder}` lists them"
        ))),
    }
}

/// Returns its whole name, and the record of it. Doing so again only changes the reason.
pub(crate) fn retire(folder: &Path, given: &str, reason: &str) -> Result<(String, Retired)> {
    let dataset = verify_or_refuse(folder)?;
    dataset.require_proofs()?;
    let ((kind, name), reason) = (named(&dataset, given.trim())?, reason.trim().to_owned());
    if reason.is_empty() {
        return Err(Error::input("say why with --reason; the card will show it"));
    }
    let manifest = Writer::new(folder, &[])?.amend(|records| {
        let new = Retired::new(kind, &name, &dataset.instances);
        records
            .manifest
            .retired
            .entry(name.clone())
            .or_insert(new)
            .reason = reason;
    })?;
    let retired = manifest.retired[&name].clone();
    Ok((name, retired))
}
