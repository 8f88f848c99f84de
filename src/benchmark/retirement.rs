//! Taking an instance, a fault or a project out of a dataset for good.

use std::collections::BTreeSet;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Dataset, Instance, Manifest, Records, Writer, verify_or_refuse};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum RetiredKind {
    Instance,
    Fault,
    Project,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Retired {
    pub kind: RetiredKind,
    pub reason: String,
    /// Those that it took with it.
    pub instances: BTreeSet<String>,
}

impl RetiredKind {
    fn names_in(self, instance: &Instance) -> Vec<&String> {
        match self {
            Self::Instance => vec![&instance.id],
            Self::Fault => instance
                .bare_faults()
                .into_iter()
                .map(|fault| &fault.id)
                .collect(),
            Self::Project => vec![&instance.repo],
        }
    }
}

impl Manifest {
    pub fn has_retired_project(&self, repo: &str) -> bool {
        self.retired
            .get(repo)
            .is_some_and(|retired| retired.kind == RetiredKind::Project)
    }

    /// Why the instance with this id is gone, if it was retired.
    pub fn reason_for_retiring(&self, id: &str) -> Option<&str> {
        let mut all = self.retired.values();
        all.find(|retired| retired.instances.contains(id))
            .map(|retired| retired.reason.as_str())
    }
}

impl Records {
    /// For every version that is written, so that no generation brings one back.
    pub(super) fn leave_out_retired(&mut self) {
        for (name, retired) in self.manifest.retired.clone() {
            let is_gone =
                |instance: &mut Instance| retired.kind.names_in(instance).contains(&&name);
            let gone = Vec::from_iter(
                self.instances
                    .extract_if(.., is_gone)
                    .map(|instance| instance.id),
            );
            if let Some(own) = self.manifest.retired.get_mut(&name) {
                own.instances.extend(gone);
            }
            if retired.kind == RetiredKind::Project {
                self.remove_project(&name);
            }
        }
    }
}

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
        let instances = records
            .manifest
            .retired
            .remove(&name)
            .map(|earlier| earlier.instances);
        let retired = Retired {
            kind,
            reason,
            instances: instances.unwrap_or_default(),
        };
        records.manifest.retired.insert(name.clone(), retired);
    })?;
    let retired = manifest.retired[&name].clone();
    Ok((name, retired))
}
