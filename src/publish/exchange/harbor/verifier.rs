//! Scores one answer inside a task's verifier, and writes Harbor's `reward.json`.

use crate::ecosystem::{self, PythonPins};
use crate::fault::Step;
use crate::publish::exchange::lay_out;
use std::collections::BTreeMap;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;

use super::case::{ANSWER, ARTIFACTS, CASE, CHECK_FILES, CONSENT, Case, FORMAT, SOURCE};
use super::checkpoint::{Checkpoint, Tree};
use crate::evaluate::answer::{self, Prediction};
use crate::evaluate::score::{Attempt, Execution, Grade, JudgeReplies, Metric, Repair};
use crate::execute::{Episode, EpisodeSetup, Instruction, Work};
use crate::sandbox::LocalShell;
use crate::storage::store;
use crate::{Error, Result, limits, progress};

const TESTS: &str = "/tests";
const RESULTS: &str = "/logs/verifier";
/// The answer as `breakme score` takes it.
const PREDICTION: &str = "prediction.jsonl";

/// Few enough for Harbor's table. Every instance with faults has them; one that it lacked would count as 0.
const REPORTED: [Metric; 8] = [
    Metric::Reward,
    Metric::Solved,
    Metric::LocalizationPrecision,
    Metric::LocalizationRecall,
    Metric::LocalizationF1,
    Metric::TypeF1,
    Metric::FixAccuracy,
    Metric::PassAt1,
];

/// One line for `breakme score`. An answer that is missing or too large says nothing.
fn prediction_line(case: &Case) -> String {
    let path = Path::new(ARTIFACTS).join(ANSWER);
    let reply = store::read_text(&path, limits::TEXT_BYTES);
    let reply = reply.inspect_err(|error| progress::note(format_args!("no answer: {error}")));
    store::to_json_lines([json!({"id": case.instance.id, "reply": reply.ok()})])
}

fn read_prediction(case: &Case, line: &str) -> Result<Prediction> {
    let path = Path::new(RESULTS).join(PREDICTION);
    store::write(&path, line)?;
    let (mut predictions, problems) = answer::read(&path, std::slice::from_ref(&case.instance))?;
    problems
        .unparseable
        .iter()
        .chain(&problems.doubtful)
        .for_each(progress::note);
    Ok(predictions
        .pop_first()
        .map(|(_, only)| only)
        .unwrap_or_default())
}

fn container() -> Tree {
    Tree {
        root: PathBuf::from("/"),
        mounted: &["tmp", "workspace"],
        left_alone: &[
            "dev",
            "proc",
            "sys",
            "logs",
            "etc/hostname",
            "etc/hosts",
            "etc/resolv.conf",
        ],
    }
}

async fn examine(case: &Case, prediction: Prediction) -> Result<Attempt> {
    let Case {
        instance,
        recipe,
        document,
        evidence,
        working,
        workspace,
        ..
    } = case;
    let setup = Arc::new(EpisodeSetup {
        recipe: recipe.clone(),
        workspace: workspace.clone(),
        seconds: recipe.limits.seconds,
        image: working.image.clone(),
        platform: working.platform.clone(),
        is_later_day: false,
    });
    let facts = &ecosystem::facts(BTreeMap::new(), case.manifests.clone());
    let repairs = Repair::all(
        &recipe.procedure(document.clone())?,
        facts,
        instance,
        &prediction,
    )?;
    // A fix may take several runs.
    let runs_a_fix = repairs
        .iter()
        .any(|(_, repair)| matches!(repair, Repair::Steps { .. }));
    let mut checkpoint = runs_a_fix
        .then(|| Checkpoint::take(container()))
        .transpose()?;
    let mut is_used = false;
    let mut judge = async |document: &str, work: Work<'_>| {
        if let (true, Some(checkpoint)) = (std::mem::replace(&mut is_used, true), &mut checkpoint) {
            checkpoint.restore()?;
        }
        let episode = Episode::new(Arc::clone(&setup), LocalShell::open(&recipe.env)?);
        Result::<_>::Ok(episode.judge(document, work, evidence).await.run)
    };
    let mut attempt = Attempt::unexecuted(prediction);
    if let Some(script) = &attempt.prediction.script {
        let faulty = instance
            .faulty_text(document)
            .ok_or_else(|| instance.misfit())?;
        attempt.script = judge(&faulty, Work::Script(&recipe.fill(script), &[]))
            .await?
            .into();
    }
    for (fault, repair) in repairs {
        let run = async |document: &str, steps: &[Step]| {
            judge(document, Work::Steps(&Instruction::all(recipe, steps))).await
        };
        attempt.add_fix(fault, repair.judge(working, run).await?);
    }
    Ok(attempt)
}

fn rewards(case: &Case, attempt: &Attempt) -> BTreeMap<String, f64> {
    let verdicts = JudgeReplies::default();
    let sums = Grade::new(
        &case.instance,
        Some(attempt),
        &Execution::Everything,
        &verdicts,
    )
    .sums();
    let named = REPORTED.map(|metric| (metric.flat_key(), metric));
    named
        .into_iter()
        .filter_map(|(name, metric)| Some((name, sums.get(metric)?)))
        .collect()
}

/// Returns the rewards. Trouble gives none, which Harbor reports as an error.
pub(crate) async fn verify() -> Result<String> {
    if std::env::var_os(CONSENT).is_none() {
        return Err(Error::input(
            "this runs an answer and then rolls the file system back, so it starts only in the verifier's container of a task from `breakme export harbor`",
        ));
    }
    let (tests, results) = (Path::new(TESTS), Path::new(RESULTS));
    let remedy = "`breakme export harbor` writes one";
    let mut case: Case =
        store::read_manifest(&tests.join(CASE), FORMAT, "a task's verifier", remedy)?;
    // Once deleted, the archives are open files without a name, out of a script's way.
    let archives = [
        fs_err::File::open(tests.join(SOURCE))?,
        fs_err::File::open(tests.join(CHECK_FILES))?,
    ];
    [case.workspace.source, case.workspace.check_files] = archives
        .each_ref()
        .map(|file| PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd())));
    if let Some(pins) = lay_out::pins(&case.recipe, &case.working) {
        fs_err::write(PythonPins::FILE, pins.constraints)?;
    }
    case.recipe.env = lay_out::variables(&case.recipe, &case.working);
    let line = prediction_line(&case);
    let prediction = read_prediction(&case, &line)?;
    // The script finds no gold on the disk, and nothing that its agent made.
    fs_err::remove_dir_all(tests)?;
    fs_err::remove_dir_all(ARTIFACTS).ok();

    let attempt = examine(&case, prediction).await;
    // Whatever the script wrote there is not ours.
    for name in ["reward.json", "reward.txt"] {
        fs_err::remove_file(results.join(name)).ok();
    }
    store::write(&results.join(PREDICTION), line)?;
    let attempt = attempt?;
    store::write(
        &results.join("attempt.json"),
        store::to_pretty_json(&attempt),
    )?;
    if let Some(trouble) = attempt.trouble() {
        return Err(Error::Infrastructure(format!(
            "the answer cannot be judged: {trouble}; attempt.json has the log"
        )));
    }
    let rewards = store::to_pretty_json(&rewards(&case, &attempt));
    store::write(&results.join("reward.json"), &rewards)?;
    Ok(rewards)
}
