//! Checks that what shows each fault is in what an agent gets.

use std::collections::BTreeMap;

use super::{Dataset, FaultProof, Instance, Verification, by_world};
use crate::fault::{Evidence, Fault, Files};
use crate::project::recipe::Check;
use crate::sandbox::Engine;

/// Whether the records have it. One in the workspace takes the source, and one in the documents those.
pub(super) fn is_on_record(
    evidence: &Evidence,
    proof: &FaultProof,
    check: &Check,
    documents: Option<&str>,
) -> bool {
    let [run, _] = &proof.runs;
    match evidence {
        // The check's output is not shown to an agent.
        Evidence::Output { text } => run.failed_step().is_some() && run.log.contains(text),
        Evidence::Goal { text } => check
            .broken_promise(&run.log)
            .is_some_and(|promise| promise.goal == *text),
        Evidence::Document { text } => documents.is_none_or(|documents| documents.contains(text)),
        Evidence::Workspace { .. } => true,
    }
}

/// Each fault whose evidence is in the workspace, by id.
fn shown_by_files<'a>(instances: &[&'a Instance]) -> BTreeMap<&'a str, &'a Fault> {
    let faults = instances.iter().flat_map(|instance| instance.bare_faults());
    let faults = faults.filter(|fault| matches!(fault.evidence, Some(Evidence::Workspace { .. })));
    faults.map(|fault| (fault.id.as_str(), fault)).collect()
}

fn is_in(files: &Files, evidence: &Evidence) -> bool {
    let Evidence::Workspace { file, line, text } = evidence else {
        return false;
    };
    let found = files
        .text(file)
        .map(|whole| whole.lines().nth(line.saturating_sub(1)).unwrap_or(""));
    found.is_some_and(|found| found.contains(text))
}

impl Dataset {
    pub fn has_evidence_in_files(&self) -> bool {
        !shown_by_files(&Vec::from_iter(&self.instances)).is_empty()
    }

    /// Looks into each workspace whose source is in the dataset or the cache.
    pub async fn verify_workspaces(&self, engine: &Engine, report: &mut Verification) {
        for (name, instances) in by_world(&self.instances) {
            let faults = shown_by_files(&instances);
            let Some(recipe) = self
                .recipe_file(name.repo)
                .read()
                .ok()
                .filter(|_| !faults.is_empty())
            else {
                continue;
            };
            let is_cached = recipe
                .sha256
                .is_some_and(|sha256| engine.recordings().blob(&sha256).is_some());
            if !recipe.source.is_local() && !is_cached {
                report.skipped.push(format!("{name}: the source is not here, so evidence in its files was not looked for; --rerun fetches it"));
                continue;
            }
            let files = match self.project(name, engine).await {
                Ok(project) => project.workspace_files(),
                Err(trouble @ crate::Error::Infrastructure(_)) => {
                    report.inconclusive.push(trouble.at(name).to_string());
                    continue;
                }
                Err(error) => {
                    report.corrupt(error.at(name));
                    continue;
                }
            };
            for (id, fault) in faults {
                if let Some(lost) = fault
                    .evidence
                    .as_ref()
                    .filter(|evidence| !is_in(&files, evidence))
                {
                    report.corrupt(format_args!(
                        "fault {id} of {name}: its evidence, {lost}, is not in the workspace"
                    ));
                }
            }
        }
    }
}
