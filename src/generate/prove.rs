//! Runs what the proof of a fault, and of faults together, takes.

use std::collections::BTreeMap;

use super::inject::without_invented_packages;
use crate::benchmark::{
    FaultProof, Implied, MustBreak, Proofs, Rejection, are_unrelated, combination_key, combinations,
};
use crate::execute::{Executor, RecipeProof, Round, Run, Stage};
use crate::fault::{Difficulty, Fault, Place, Step, Variant};
use crate::project::recipe::Project;
use crate::{Error, Result};

pub(crate) enum ProofOutcome {
    Proven(Box<FaultProof>),
    Rejected(Rejection, Box<Run>),
}

/// Goes on if `run` went as a proof needs, and else rejects the fault.
macro_rules! require {
    ($run:ident, $holds:expr, $rejection:expr) => {
        if $run.trouble().is_some() {
            return Ok(ProofOutcome::Rejected(
                Rejection::Inconclusive,
                Box::new($run),
            ));
        } else if !$holds {
            return Ok(ProofOutcome::Rejected($rejection, Box::new($run)));
        }
    };
}

/// Writes what the proof showed into the fault's label.
pub(super) fn label(project: &Project, fault: &mut Fault, proof: &FaultProof) -> Result<()> {
    let [run, _] = &proof.runs;
    let original = Variant::original(&project.procedure);
    fault.difficulty = Some(Difficulty::observe(
        fault,
        &original,
        &project.variant(&[fault])?,
        run.failed_step(),
        &run.log,
    ));
    fault.removable = proof.makes_removable();
    fault
        .alternatives
        .retain(|fix| proof.alternatives.contains_key(fix));
    // The command that fails is the surest witness of which one needed the step.
    let is_new = |symptom: &_| fault.displaces_a_step() && !fault.places.contains(symptom);
    fault.places.extend(proof.symptom.filter(is_new));
    Ok(())
}

pub(super) async fn prove_fault(
    executor: &Executor,
    fault: &Fault,
    recipe: &RecipeProof,
    must_break: MustBreak,
) -> Result<ProofOutcome> {
    let run = async |steps: &[Step], round: Round| executor.run_with(&[fault], steps, round).await;
    let variant = executor.project.variant(&[fault])?;
    let place = *fault
        .places
        .first()
        .ok_or_else(|| Error::Finding(format!("fault {} has no place", fault.id)))?;
    let first = run(&variant.steps, Round::First).await?;
    require!(first, !first.passed(), Rejection::Harmless);
    require!(
        first,
        recipe.was_fair_to(&first),
        Rejection::FailsOnlyBehindGate
    );
    require!(
        first,
        !fault.deletes_a_step() || first.failed_at() != Some(Stage::Check),
        Rejection::Unlocatable
    );
    let second = run(&variant.steps, Round::Repeat).await?;
    require!(
        second,
        second.failed_at() == first.failed_at(),
        Rejection::Unstable
    );
    let mut package_absent = None;
    if fault.needs_gate {
        let run = run(&without_invented_packages(&variant), Round::First).await?;
        require!(run, !run.passed(), Rejection::HarmlessOnceRegistered);
        require!(
            run,
            recipe.was_fair_to(&run),
            Rejection::FailsOnlyBehindGate
        );
        package_absent = Some(run);
    }
    let mut carried_on = None;
    if let Some(index) = first
        .failed_step()
        .filter(|_| must_break == MustBreak::Blocking)
    {
        let run = run(&variant.carrying_on(index), Round::First).await?;
        require!(
            run,
            run.failed_at() == Some(Stage::Check),
            Rejection::NotBlocking
        );
        require!(
            run,
            recipe.was_fair_to(&run),
            Rejection::FailsOnlyBehindGate
        );
        carried_on = Some(run);
    }
    let mut alternatives = BTreeMap::new();
    for fix in &fault.alternatives {
        let run = run(&variant.fixed(place, fix, fault.drop), Round::First).await?;
        require!(run, true, Rejection::Inconclusive);
        alternatives.extend(run.passed().then(|| (fix.clone(), run)));
    }
    let mut fixed = None;
    let fixed_steps = variant.fixed(place, &fault.fix, fault.drop);
    if !executor.project.procedure.has_steps(&fixed_steps) {
        let run = executor.run(&fixed_steps, Round::First).await?;
        require!(run, run.passed(), Rejection::FixFails);
        fixed = Some(run);
    }
    let mut command_deleted = None;
    // Deleting a step that the fault put in is a proper fix.
    if matches!(place, Place::Step(_)) {
        let run = executor
            .run(&variant.fixed(place, "", None), Round::First)
            .await?;
        require!(run, true, Rejection::Inconclusive);
        command_deleted = Some(run);
    }
    let symptom = first
        .failed_step()
        .and_then(|index| variant.steps.get(index))
        .map(|step| step.place);
    Ok(ProofOutcome::Proven(Box::new(FaultProof {
        runs: [first, second],
        package_absent,
        fixed,
        command_deleted,
        carried_on,
        alternatives,
        symptom,
    })))
}

/// Runs each combination that may need it, up to the first that does not fail.
pub(super) async fn prove_together(
    executor: &Executor,
    faults: &[&Fault],
) -> Result<BTreeMap<String, Run>> {
    let mut runs = BTreeMap::new();
    for combination in combinations(faults) {
        if are_unrelated(&combination, faults.len()) {
            continue;
        }
        let run = executor
            .run_with(
                &combination,
                &executor.project.variant(&combination)?.steps,
                Round::First,
            )
            .await?;
        let failed = run.failed_at().is_some();
        runs.insert(combination_key(&combination), run);
        if !failed {
            break;
        }
    }
    Ok(runs)
}

/// Adds an instance's `runs` to the proofs, and says which of its combinations had none of their own.
pub(super) fn record_together(proofs: &mut Proofs, faults: &[&Fault], runs: BTreeMap<String, Run>) {
    proofs.combinations.extend(runs);
    for combination in combinations(faults) {
        let key = combination_key(&combination);
        let implied = match proofs.combinations.get(&key) {
            None => Some(Implied::Unrelated),
            Some(run) => {
                let is_its_run = |fault: &&&Fault| {
                    let alone = proofs.faults.get(&fault.id);
                    alone.is_some_and(|proof| proof.runs[0].is_same_run(run))
                };
                let first = combination.iter().find(is_its_run);
                first.map(|fault| Implied::FailsFirst(fault.id.clone()))
            }
        };
        proofs.implied.extend(implied.map(|implied| (key, implied)));
    }
}
