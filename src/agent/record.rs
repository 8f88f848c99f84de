//! A run folder: one agent's attempts on one dataset, each written as it finishes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::answer::{AttemptId, Problems};
use crate::dataset::{Dataset, Instance, Selection};
use crate::output::{self, Claim};
use crate::score::{Answers, Attempt, Attempts, Execution};
use crate::trajectory::{self, Trajectory};
use crate::{Error, Result, limits, store};

const FORMAT: u32 = 1;
pub(super) const MANIFEST: &str = "run.json";
/// Written last, and so the sign of a finished run.
pub(super) const PREDICTIONS: &str = "predictions.jsonl";

/// What a run is of. Resuming needs the same.
#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(super) struct Subject {
    pub agent: String,
    /// The SHA-256 of the dataset's `instances.jsonl`.
    pub dataset: String,
    /// The model's settings, the allowance, the prompts' hashes and any agent file.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub settings: Value,
}

/// `run.json`.
#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Manifest {
    format: u32,
    #[serde(flatten)]
    subject: Subject,
    #[serde(default)]
    pub selection: Selection,
    #[serde(default = "once")]
    repeats: usize,
    /// What the selection gave, which a later version of the dataset would not give again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instances: Option<BTreeSet<String>>,
}

fn once() -> usize {
    1
}

#[derive(Clone, Copy)]
pub(super) enum Part {
    /// What an agent answered, kept until it has been judged.
    Unjudged,
    Attempt,
    Trajectory,
    NativeTrajectory,
}

impl Part {
    pub fn folder(self) -> &'static str {
        match self {
            Self::Unjudged => "unjudged",
            Self::Attempt => "attempts",
            Self::Trajectory => "trajectories",
            Self::NativeTrajectory => "native-trajectories",
        }
    }

    pub fn path(self, run: &Path, (id, repeat): &AttemptId) -> PathBuf {
        run.join(self.folder()).join(if *repeat == 0 {
            format!("{id}.json")
        } else {
            format!("{id}.{repeat}.json")
        })
    }

    /// Sorted by name.
    pub fn files(self, run: &Path) -> Result<Vec<PathBuf>> {
        let entries = fs_err::read_dir(run.join(self.folder()))
            .into_iter()
            .flatten();
        let mut paths = entries
            .map(|entry| Ok(entry?.path()))
            .collect::<Result<Vec<_>>>()?;
        paths.retain(|path| path.extension().is_some_and(|ending| ending == "json"));
        paths.sort();
        Ok(paths)
    }

    pub fn attempt(self, run: &Path, id: &AttemptId) -> Result<Option<Attempt>> {
        let path = self.path(run, id);
        path.is_file().then(|| store::read_json(&path)).transpose()
    }
}

pub(crate) fn is_run(folder: &Path) -> bool {
    folder.join(MANIFEST).is_file()
}

pub(super) fn read_manifest(folder: &Path) -> Result<Manifest> {
    let path = folder.join(MANIFEST);
    let manifest: Manifest =
        store::read_manifest(&path, FORMAT, "a run", "`breakme run` makes one")?;
    if manifest.repeats > limits::REPEATS {
        let flaw = format!(
            "no run has more than {} repeats; restore the file",
            limits::REPEATS
        );
        return Err(Error::Input(flaw).at(path.display()));
    }
    Ok(manifest)
}

/// Takes `folder` for a new run, or for going on with the same one.
pub(super) fn begin(
    folder: &Path,
    subject: Subject,
    dataset: &Dataset,
    selection: &Selection,
    repeats: usize,
) -> Result<Claim> {
    let claim = output::claim(folder, "run")?;
    if is_run(folder) {
        let (earlier, name) = (read_manifest(folder)?, folder.display());
        if earlier.subject != subject {
            return Err(Error::Input(format!(
                "{name} holds a run of another agent, dataset, model, prompt or limit; name another folder"
            )));
        }
        let ids = |selection: &Selection| {
            Result::<_>::Ok(BTreeSet::from_iter(
                selection
                    .of(dataset)?
                    .into_iter()
                    .map(|instance| &instance.id),
            ))
        };
        if repeats < earlier.repeats || !ids(&earlier.selection)?.is_subset(&ids(selection)?) {
            return Err(Error::Input(format!(
                "{name} holds a run of more instances or repeats, which would be left out; give the flags in its {MANIFEST} again, or wider ones"
            )));
        }
    }
    fs_err::remove_file(folder.join(PREDICTIONS)).ok();
    store::write(
        &folder.join(MANIFEST),
        store::to_pretty_json(&Manifest {
            format: FORMAT,
            subject,
            selection: selection.clone(),
            repeats,
            instances: Some(
                selection
                    .of(dataset)?
                    .iter()
                    .map(|instance| instance.id.clone())
                    .collect(),
            ),
        }),
    )?;
    Ok(claim)
}

/// The attempts that a run has made on `dataset`, and the instances that it was asked to.
pub(crate) fn read_run<'d>(
    folder: &Path,
    dataset: &'d Dataset,
) -> Result<(Answers, Vec<&'d Instance>)> {
    let Manifest {
        subject,
        selection,
        repeats,
        instances,
        ..
    } = read_manifest(folder)?;
    let mut attempts = Attempts::new();
    for id in dataset
        .instances
        .iter()
        .flat_map(|instance| (0..repeats).map(|repeat| (instance.id.clone(), repeat)))
    {
        attempts.extend(
            Part::Attempt
                .attempt(folder, &id)?
                .map(|attempt| (id, attempt)),
        );
    }
    let model = subject.settings["model"]["name"].as_str();
    let answers = Answers {
        name: model.map_or_else(
            || subject.agent.clone(),
            |model| format!("{} ({model})", subject.agent),
        ),
        attempts,
        repeats: (0..repeats).collect(),
        execution: Execution::Everything,
        problems: Problems::default(),
    };
    let own = match instances {
        Some(ids) => dataset
            .instances
            .iter()
            .filter(|instance| ids.contains(&instance.id))
            .collect(),
        None => selection.of(dataset)?,
    };
    Ok((answers, own))
}

/// The ATIF files of a run, by name. A baseline leaves none.
pub(crate) fn trajectories(run: &Path) -> Result<Vec<PathBuf>> {
    Part::Trajectory.files(run)
}

/// The trajectory of one attempt, if its agent left one.
pub(crate) fn trajectory_of(run: &Path, id: &AttemptId) -> Result<Option<Trajectory>> {
    let path = Part::Trajectory.path(run, id);
    let read = || {
        trajectory::read(&store::read_text(&path, limits::TRAJECTORY_BYTES)?, &|_| {
            None
        })
        .map_err(|error| error.at(path.display()))
    };
    path.is_file().then(read).transpose()
}
