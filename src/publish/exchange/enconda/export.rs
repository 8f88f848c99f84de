//! Writes a dataset for EnConda-Bench's inference scripts.

use std::collections::BTreeMap;
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use super::{DATA_FOLDER, Gold, GoldError, REPO_INFO, REPO_PREFIX};
use crate::benchmark::{Dataset, Instance, WorldName};
use crate::fault::{ErrorType, Fault};
use crate::project::recipe::Project;
use crate::sandbox::Engine;
use crate::storage::store;
use crate::text::document::pages;
use crate::{Format, Result};

/// That benchmark has one source to a repository, so each world is one.
fn repository(name: WorldName<'_>) -> String {
    name.to_string().replace('@', "-")
}

fn gold(instance: &Instance) -> Gold {
    let error = |fault: &Fault| GoldError {
        error_type: fault.error_type.to_string(),
        error_description: fault.description.clone(),
        correction_candidates: [&fault.fix]
            .into_iter()
            .chain(&fault.alternatives)
            .cloned()
            .collect(),
        golden_answer: fault.fix.clone(),
    };
    Gold {
        readme: instance.id.clone(),
        repo_name: repository(instance.world_name()),
        level: format!("level{}", instance.faults.len()),
        errors: instance.bare_faults().into_iter().map(error).collect(),
    }
}

/// Those scripts show a model the first files only, so the top of the tree comes first.
fn repo_info(repo: &str, project: &Project) -> Value {
    let mut paths: Vec<&str> = project.checkout.facts.paths().collect();
    paths.sort_by_key(|path| path.matches('/').count());
    let files: Vec<Value> = paths
        .iter()
        .map(|path| json!({"path": path, "type": "file"}))
        .collect();
    json!({"repository": repo, "revision": project.checkout.sha256, "source": project.checkout.source, "files": files})
}

fn write_source(project: &Project, path: &Path) -> Result<()> {
    let mut packed = GzEncoder::new(store::draft(path)?, Compression::fast());
    std::io::copy(
        &mut fs_err::File::open(&project.workspace.source)?,
        &mut packed,
    )?;
    store::publish(packed.finish()?, path)
}

/// `out` is those scripts' source root, and its `Enconda-bench` their data root.
pub(crate) async fn export(
    dataset: &Dataset,
    instances: &[&Instance],
    out: &Path,
    engine: &Engine,
) -> Result<()> {
    dataset.fetch_sources(instances, engine).await;
    let mut repos = Vec::new();
    for (name, instances) in crate::benchmark::by_world(instances.iter().copied()) {
        let (repo, project) = (repository(name), dataset.project(name, engine).await?);
        let document = project.procedure.document();
        let readme = match document.format() {
            Format::Markdown => "README.md",
            Format::Rst => "README.rst",
            Format::Text => "README.txt",
        };
        for instance in instances {
            let folder = out
                .join(DATA_FOLDER)
                .join(format!("{REPO_PREFIX}{repo}"))
                .join(&instance.id);
            // That benchmark has one README to an instance.
            let faulty = instance.faulty_document(&project)?;
            let texts = pages::split(&faulty).into_iter().map(|page| page.text);
            store::write(&folder.join(readme), Vec::from_iter(texts).join("\n"))?;
            store::write(
                &folder.join("README.json"),
                store::to_pretty_json(&gold(instance)),
            )?;
        }
        // They look for a repository's archive under this name.
        write_source(&project, &out.join(format!("{repo}.tar.gz")))?;
        repos.push(repo_info(&repo, &project));
    }
    let types = BTreeMap::from(ErrorType::ALL.map(|known| {
        (
            known,
            json!({"name": known.title(), "description": known.title()}),
        )
    }));
    store::write(&out.join("error_types.json"), store::to_pretty_json(&types))?;
    store::write(&out.join(REPO_INFO), store::to_json_lines(repos))
}
