//! What the report's script shows of each instance. A fault's proof is there once.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Page, ReportedAgent};
use crate::benchmark::Instance;
use crate::evaluate::score::{Attempt, Judgement};
use crate::evaluate::trajectory::{Act, Action, Audit};
use crate::execute::Run;
use crate::publish::report::instance::{diff, proof_runs};

/// How much of the end of a command's output is shown.
const OUTPUT_BYTES: usize = 1500;

fn run(label: &str, run: &Run) -> Value {
    json!({"title": format!("{label}: {}", run.outcome), "text": run.log})
}

fn judgement(label: &str, judgement: &Judgement) -> Value {
    match judgement {
        Judgement::NotGiven => json!({"title": format!("{label}: none given"), "text": ""}),
        Judgement::Hedged => json!({"title": format!("{label}: too many were given"), "text": ""}),
        Judgement::DropsTheStep => {
            json!({"title": format!("{label}: it does away with the step"), "text": ""})
        }
        Judgement::Unbuildable(reason) => {
            json!({"title": format!("{label}: it cannot be built"), "text": reason})
        }
        Judgement::Passed(ran) | Judgement::Failed(ran) | Judgement::Inconclusive(ran) => {
            run(label, ran)
        }
    }
}

fn step(action: &Action, number: usize, audit: &Audit) -> Value {
    let what = match &action.act {
        Act::Shell(command) => format!("$ {command}"),
        Act::View(path) => format!("views {path}"),
        Act::Create(path) | Act::Edit { path, .. } | Act::Undo(path) => format!("edits {path}"),
        Act::Say => "says".to_owned(),
        Act::Finish => "finishes".to_owned(),
    };
    let code = action
        .exit_code
        .map(|code| format!(" (exit {code})"))
        .unwrap_or_default();
    let output = &action.output[action
        .output
        .ceil_char_boundary(action.output.len().saturating_sub(OUTPUT_BYTES))..];
    let findings = audit
        .findings
        .iter()
        .filter(|finding| finding.step == number)
        .map(|finding| format!("{}: {}", finding.kind, finding.detail));
    json!({"title": format!("{what}{code}"), "text": format!("{}\n{output}", action.thought).trim(), "findings": Vec::from_iter(findings)})
}

fn attempt(agent: &ReportedAgent, instance: &Instance, attempt: &Attempt) -> Value {
    let prediction = &attempt.prediction;
    let repeat = if agent.answers.repeats.len() > 1 {
        format!(", repeat {}", prediction.repeat)
    } else {
        String::new()
    };
    let trouble = attempt
        .trouble()
        .map(|trouble| json!({"title": "inconclusive", "text": trouble}));
    let fixes = instance.faults.iter().filter_map(|located| {
        let verdict = attempt.fixes.get(&located.fault.id)?;
        Some(judgement(
            &format!("fix for line {}", located.line?),
            verdict,
        ))
    });
    let traced = agent.trajectories.get(&prediction.attempt_id());
    let steps = traced.into_iter().flat_map(|(trajectory, audit)| {
        trajectory
            .actions
            .iter()
            .zip(1..)
            .map(|(action, number)| step(action, number, audit))
    });
    json!({
        "agent": format!("{}{repeat}", agent.scores.name),
        "passed": attempt.script.passed(),
        "errors": prediction.errors,
        "script": prediction.script.as_deref().unwrap_or(""),
        "runs": Vec::from_iter(trouble.into_iter().chain([judgement("script", &attempt.script)]).chain(fixes)),
        "steps": Vec::from_iter(steps),
    })
}

fn instance<'a>(page: &Page<'a>, instance: &'a Instance) -> Value {
    let source = page.sources.get(&instance.world_name());
    let attempts = page.agents.iter().flat_map(|agent| {
        let made = agent
            .answers
            .attempts
            .range((instance.id.clone(), 0)..=(instance.id.clone(), usize::MAX));
        made.map(|(_, made)| attempt(agent, instance, made))
    });
    json!({
        "id": instance.name(),
        "repo": instance.repo,
        "split": instance.attributes.split.map(|split| split.to_string()).unwrap_or_default(),
        "diff": source.map(|source| diff(instance, &source.recipe, source.document.as_deref())).unwrap_or_default(),
        "faults": Vec::from_iter(instance.faults.iter().map(|located| json!({"id": located.fault.id, "line": located.line}))),
        "attempts": Vec::from_iter(attempts),
    })
}

pub(super) fn all(page: &Page<'_>) -> Value {
    let mut faults: BTreeMap<&str, Value> = BTreeMap::new();
    for instance in page.instances {
        for fault in instance.bare_faults() {
            faults.entry(&fault.id).or_insert_with(|| {
                let proof = page.sources.get(&instance.world_name()).and_then(|source| source.proofs.faults.get(&fault.id));
                let runs = proof.into_iter().flat_map(proof_runs).map(|(label, ran)| run(label, ran));
                json!({"type": fault.error_type, "mutator": fault.mutator, "description": fault.description, "fix": fault.fix, "runs": Vec::from_iter(runs)})
            });
        }
    }
    json!({"faults": faults, "instances": Vec::from_iter(page.instances.iter().map(|own| instance(page, own)))})
}
