//! A run folder: one agent's attempts on one dataset, each written as it finishes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::benchmark::{Dataset, Instance, Selection};
use crate::evaluate::answer::{AttemptId, Prediction, Problems};
use crate::evaluate::score::{Answers, Attempt, Attempts, Execution};
use crate::evaluate::trajectory::{self, Action, Trajectory};
use crate::storage::output::{self, OutputLock};
use crate::storage::store;
use crate::{Error, Result, limits, progress};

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
    /// The model's settings, the limits on an attempt, the prompts' hashes and any agent file.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub settings: Value,
    /// The first runs do not state them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub surroundings: Option<Surroundings>,
}

/// What else can change an attempt's result. What may be private is there as its SHA-256.
#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(super) struct Surroundings {
    /// `--timeout`.
    pub seconds: Option<u32>,
    pub allowed_hosts: BTreeSet<String>,
    pub model_address: Option<String>,
    /// The agent file's `env`.
    pub variables: Option<String>,
}

impl Subject {
    /// What sets this apart from the `earlier` run in its folder, in words.
    /// `seconds` is the time limit that its attempts had, where they say.
    fn change_from(&self, earlier: &Self, seconds: Option<u32>) -> Option<&'static str> {
        if (&self.agent, &self.settings) != (&earlier.agent, &earlier.settings) {
            return Some("another agent, dataset, model, prompt or limit");
        }
        let now = self.surroundings.as_ref()?;
        let Some(was) = &earlier.surroundings else {
            progress::note(
                "note: this run does not state its model's address or its [env]; they are taken to be today's",
            );
            return now
                .seconds
                .filter(|now| Some(*now) != seconds)
                .map(|_| "another --timeout");
        };
        let changes = [
            (now.seconds != was.seconds, "another --timeout"),
            // More may be needed to go on to a project that could not be had.
            (
                !now.allowed_hosts.is_superset(&was.allowed_hosts),
                "more allowed hosts",
            ),
            (
                now.model_address != was.model_address,
                "a model at another address",
            ),
            (
                now.variables != was.variables,
                "an agent with another [env]",
            ),
        ];
        changes
            .into_iter()
            .find_map(|(has_changed, words)| has_changed.then_some(words))
    }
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

/// With its model and any budget, as `settings` have them.
pub(super) fn display_name(agent: &str, settings: &Value) -> String {
    let Some(model) = settings["model"]["name"].as_str() else {
        return agent.to_owned();
    };
    let budget = settings["allowance"]["budget"]
        .as_object()
        .into_iter()
        .flatten();
    let parts = budget.filter_map(|(part, most)| Some(format!(", {part}={}", most.as_u64()?)));
    format!("{agent} ({model}{})", String::from_iter(parts))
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

    /// A record that cannot be read gives an inconclusive attempt, which is made again.
    pub fn attempt(self, run: &Path, id: &AttemptId) -> Option<Attempt> {
        let path = self.path(run, id);
        let damaged = |error: Error| {
            outage(
                id,
                format!("its record is damaged: {error}; run its command again"),
            )
        };
        path.is_file()
            .then(|| store::read_json(&path).unwrap_or_else(damaged))
    }
}

/// An attempt that trouble kept the agent from making.
pub(super) fn outage((id, repeat): &AttemptId, trouble: String) -> Attempt {
    Attempt::unexecuted(Prediction {
        id: id.clone(),
        repeat: *repeat,
        inconclusive: Some(trouble),
        ..Prediction::default()
    })
}

/// Whether anything in the run is the agent's own work, which another run must not take for its own.
fn has_answers(run: &Path) -> Result<bool> {
    let files = [Part::Attempt.files(run)?, Part::Unjudged.files(run)?].concat();
    Ok(files.iter().any(|path| {
        store::read_json::<Attempt>(path).map_or(true, |attempt| attempt.outage().is_none())
    }))
}

/// A manifest that lists no instances was asked those that it has attempts on.
fn asked_ids(run: &Path, listed: Option<BTreeSet<String>>) -> Result<BTreeSet<String>> {
    let id = |path: &PathBuf| Some(path.file_prefix()?.to_str()?.to_owned());
    listed.map_or_else(
        || Ok(Part::Attempt.files(run)?.iter().filter_map(id).collect()),
        Ok,
    )
}

/// Removes the records of a run of `agent`, and nothing else.
pub(crate) fn discard(run: &Path, agent: &str) -> Result<()> {
    if !read_manifest(run).is_ok_and(|manifest| manifest.subject.agent == agent) {
        return Ok(());
    }
    let _lock = output::lock(run, "run")?;
    fs_err::remove_file(run.join(PREDICTIONS)).ok();
    Part::Attempt
        .files(run)?
        .iter()
        .try_for_each(fs_err::remove_file)?;
    Ok(fs_err::remove_file(run.join(MANIFEST))?)
}

/// The first runs' `predictions.jsonl` has outages as empty answers, which their records explain.
pub(crate) fn mark_outages<'a>(file: &Path, predictions: impl Iterator<Item = &'a mut Prediction>) {
    let Some(run) = file
        .parent()
        .filter(|run| file.ends_with(PREDICTIONS) && is_run(run))
    else {
        return;
    };
    for prediction in predictions.filter(|prediction| {
        prediction.errors.is_empty() && !prediction.sets_up() && prediction.inconclusive.is_none()
    }) {
        prediction.inconclusive = Part::Attempt
            .attempt(run, &prediction.attempt_id())
            .and_then(|attempt| attempt.outage().cloned());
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
) -> Result<OutputLock> {
    let lock = output::lock(folder, "run")?;
    if is_run(folder) && has_answers(folder)? {
        let (earlier, name) = (read_manifest(folder)?, folder.display());
        // Ids are hashes, so an instance that another version of the dataset has is the same task.
        let known =
            BTreeSet::from_iter(dataset.instances.iter().map(|instance| instance.id.clone()));
        let still_there = &asked_ids(folder, earlier.instances)? & &known;
        let first = Part::Attempt
            .files(folder)?
            .first()
            .and_then(|path| store::read_json::<Attempt>(path).ok());
        let seconds =
            first.and_then(|attempt| Some(attempt.agent_outcome?.boundary.limits.seconds));
        let change = subject.change_from(&earlier.subject, seconds);
        if let Some(change) = change.or(still_there.is_empty().then_some("another dataset")) {
            return Err(Error::Input(format!(
                "{name} holds a run of {change}; name another folder"
            )));
        }
        let chosen = BTreeSet::from_iter(
            selection
                .of(dataset)?
                .into_iter()
                .map(|instance| instance.id.clone()),
        );
        if repeats < earlier.repeats || !still_there.is_subset(&chosen) {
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
    Ok(lock)
}

/// The attempts that a run has made on `dataset`, and the instances that it was asked to. Verdicts
/// by another version of a recipe are left out.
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
    let known = BTreeSet::from_iter(dataset.instances.iter().map(|instance| instance.id.clone()));
    let gone = Vec::from_iter(&asked_ids(folder, instances.clone())? - &known);
    let has_lost_one = gone.iter().any(|id| {
        !dataset.manifest.set_aside.contains_key(id)
            && dataset.manifest.reason_for_retiring(id).is_none()
    });
    // For attempts that do not name their recipe.
    let may_have_changed = !dataset.manifest.is_of_first_release() || has_lost_one;
    let mut has_earlier_rules = false;
    let (mut attempts, mut execution) = (Attempts::new(), Execution::Everything);
    for (repo, instances) in dataset
        .by_repo()
        .into_iter()
        .filter(|_| dataset.manifest.imported_from.is_none())
    {
        let recipe = dataset.recipe_sha256(repo)?;

        for id in instances
            .iter()
            .flat_map(|instance| (0..repeats).map(|repeat| (instance.id.clone(), repeat)))
        {
            let Some(mut attempt) = Part::Attempt.attempt(folder, &id) else {
                continue;
            };
            let is_current = attempt
                .recipe
                .as_ref()
                .map_or(!may_have_changed, |own| *own == recipe);
            has_earlier_rules |= is_current && attempt.recipe.is_none() && attempt.script.passed();
            if is_current || attempt.outage().is_some() {
                attempt.recipe = Some(recipe.clone());
            } else {
                (attempt, execution) = (attempt.without_verdicts(), Execution::Nothing);
            }
            // Earlier runs have their calls only in their trajectories, and an outside agent's not at all.
            let is_ours = attempt.agent_outcome.is_some() && subject.settings["file"].is_null();
            if is_ours && attempt.prediction.calls.is_none() {
                let made = trajectory_of(folder, &id).ok().flatten();
                let commands = |made: Trajectory| {
                    made.actions.iter().filter_map(Action::command).count() as f64
                };
                attempt.prediction.calls = made.map(commands);
            }
            attempts.insert(id, attempt);
        }
    }
    if has_earlier_rules {
        let file = folder.join(PREDICTIONS);
        progress::note(format_args!(
            "note: this run's verdicts are those of breakme 0.1.0, which let more pass; score {} for today's",
            file.display()
        ));
    }
    let answers = Answers {
        name: display_name(&subject.agent, &subject.settings),
        attempts,
        repeats: (0..repeats).collect(),
        execution,
        is_unfinished: !folder.join(PREDICTIONS).is_file(),
        problems: Problems {
            unknown: gone,
            ..Problems::default()
        },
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
