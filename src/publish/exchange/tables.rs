//! A dataset as rows: JSON Lines with a card for Hugging Face, or CSV for a spreadsheet.

use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};

use crate::Result;
use crate::benchmark::{self, CANARY, Dataset, Instance, LocatedFault, Split, WorldName};
use crate::evaluate::agent;
use crate::fault::ErrorType;
use crate::model::prompts::Prompts;
use crate::project::recipe::Origin;
use crate::sandbox::Engine;
use crate::storage::{digest, store};
use crate::text::sheet;

/// Of a [`Row`]: those that a sheet has, and the rest.
const SHORT_COLUMNS: [&str; 6] = ["id", "repo", "split", "origin", "source", "document_path"];
const OTHER_COLUMNS: [&str; 5] = [
    "source_sha256",
    "document",
    "further_documents",
    "task",
    "canary",
];
const LABEL_COLUMNS: [&str; 7] = [
    "type",
    "mutator",
    "file",
    "line",
    "description",
    "fix",
    "drop_line",
];

/// Whether an export has the answers in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gold {
    Included,
    Withheld,
}

/// Every row has every field, so that a reader finds one type for each column.
#[derive(Serialize)]
struct Row<'a> {
    id: &'a str,
    repo: &'a str,
    source: String,
    source_sha256: &'a str,
    origin: Option<Origin>,
    split: Split,
    document_path: &'a str,
    document: &'a str,
    /// The text of each by its path, as JSON.
    further_documents: String,
    task: &'a str,
    canary: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    faults: Option<Vec<Label<'a>>>,
}

#[derive(Serialize)]
struct Label<'a> {
    #[serde(rename = "type")]
    error_type: ErrorType,
    mutator: &'a str,
    /// Empty for the first document.
    file: &'a str,
    line: usize,
    description: &'a str,
    fix: &'a str,
    /// 0 for none.
    drop_line: usize,
}

impl<'a> From<&'a LocatedFault> for Label<'a> {
    fn from(
        LocatedFault {
            file,
            line,
            drop_line,
            fault,
            ..
        }: &'a LocatedFault,
    ) -> Self {
        Self {
            error_type: fault.error_type,
            mutator: &fault.mutator,
            file: file.as_deref().unwrap_or(""),
            line: line.unwrap_or(0),
            description: &fault.description,
            fix: &fault.fix,
            drop_line: drop_line.unwrap_or(0),
        }
    }
}

fn archive_path(name: WorldName<'_>) -> String {
    format!("sources/{name}.tar")
}

/// Sorted by id, so that their order tells nothing. A drifted project is published nowhere, so its
/// files are written to `out`.
async fn rows(
    dataset: &Dataset,
    instances: &[&Instance],
    gold: Gold,
    out: &Path,
    engine: &Engine,
) -> Result<Vec<Value>> {
    dataset.fetch_sources(instances, engine).await;
    let mut rows = Vec::new();
    for (name, instances) in benchmark::by_world(instances.iter().copied()) {
        let project = dataset.project(name, engine).await?;
        let task = agent::task_statement(&project, &Prompts::load(None)?)?;
        let (source, sha256) = match name.world {
            Some(_) => (
                archive_path(name),
                digest::of_file(&project.workspace.source)?,
            ),
            None => (
                project.checkout.source.to_string(),
                project.checkout.sha256.clone(),
            ),
        };
        if name.world.is_some() {
            store::copy(&project.workspace.source, &out.join(&source))?;
        }
        for instance in instances {
            let faulty = instance.faulty_document(&project)?;
            let documents = crate::text::document::pages::files(&instance.document, &faulty);
            let further = std::collections::BTreeMap::from_iter(documents[1..].iter().copied());
            rows.push(json!(Row {
                id: &instance.id,
                repo: name.repo,
                source: source.clone(),
                source_sha256: &sha256,
                origin: instance.origin,
                split: instance.attributes.split.unwrap_or(Split::Test),
                document_path: &instance.document,
                document: documents[0].1,
                further_documents: json!(further).to_string(),
                task: &task,
                canary: CANARY,
                faults: (gold == Gold::Included).then(|| instance
                    .faults
                    .iter()
                    .map(Label::from)
                    .collect()),
            }));
        }
    }
    rows.sort_by(|left, right| left["id"].as_str().cmp(&right["id"].as_str()));
    Ok(rows)
}

/// The columns' types for the card. A split of clean controls would not show those of a [`Label`].
fn features(gold: Gold) -> String {
    let column = |margin: &'static str| {
        move |name: &str| {
            let kind = if name.ends_with("line") {
                "int64"
            } else {
                "string"
            };
            format!("{margin}- name: {name}\n{margin}  dtype: {kind}\n")
        }
    };
    let names = SHORT_COLUMNS.into_iter().chain(OTHER_COLUMNS);
    let mut text: String = names.map(column("  ")).collect();
    if gold == Gold::Included {
        text += "  - name: faults\n    list:\n";
        text.extend(LABEL_COLUMNS.map(column("    ")));
    }
    text
}

pub(crate) async fn export_jsonl(
    dataset: &Dataset,
    instances: &[&Instance],
    gold: Gold,
    out: &Path,
    engine: &Engine,
) -> Result<()> {
    let rows = rows(dataset, instances, gold, out, engine).await?;

    let mut card = "---\nconfigs:\n- config_name: default\n  data_files:\n".to_owned();
    for split in [Split::Dev, Split::Test] {
        let (own, file) = (
            Vec::from_iter(rows.iter().filter(|row| row["split"] == json!(split))),
            format!("{split}.jsonl"),
        );

        if !own.is_empty() {
            store::write(&out.join(&file), store::to_json_lines(own))?;
            card += &format!("  - split: {split}\n    path: {file}\n");
        }
    }
    card += &format!("dataset_info:\n  features:\n{}---\n\n", features(gold));
    card += &match gold {
        Gold::Included => benchmark::card(
            &dataset.manifest,
            &Vec::from_iter(instances.iter().copied().cloned()),
            &dataset.rejected()?,
        ),
        Gold::Withheld => format!(
            "# A breakme dataset, without its answers\n\nEach row has a project's set-up `document` and the `task`. Answer with one JSON line for each: \
             `{{\"id\", \"errors\", \"script\"}}`.\nThe documents belong to their projects, under their licences.\n\nCanary: `{CANARY}`\n"
        ),
    };
    store::write(&out.join("README.md"), card)
}

/// One row for each error, and one for an instance that shows none.
pub(crate) async fn export_csv(
    dataset: &Dataset,
    instances: &[&Instance],
    gold: Gold,
    out: &Path,
    engine: &Engine,
) -> Result<()> {
    let labels: &[&str] = if gold == Gold::Included {
        &LABEL_COLUMNS
    } else {
        &[]
    };
    let cell = |value: &Value| {
        if value.is_null() || *value == 0 {
            String::new()
        } else {
            value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned)
        }
    };
    let mut lines = Vec::new();
    for row in rows(dataset, instances, gold, out, engine).await? {
        let faults = row["faults"]
            .as_array()
            .filter(|faults| !faults.is_empty())
            .map_or(&[Value::Null][..], Vec::as_slice);
        lines.extend(faults.iter().map(|fault| {
            SHORT_COLUMNS
                .iter()
                .map(|name| cell(&row[name]))
                .chain(labels.iter().map(|name| cell(&fault[name])))
                .collect()
        }));
    }

    store::write(
        &out.join("instances.csv"),
        sheet::write_for_spreadsheets(&[&SHORT_COLUMNS, labels].concat(), lines),
    )
}
