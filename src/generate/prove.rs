//! Runs what the proof of a fault, and of faults together, takes.

use std::collections::BTreeMap;

use super::inject::without_invented_packages;
use crate::benchmark::{
    Combination, FaultProof, Implied, MustBreak, Preset, Proofs, Rejection, are_unrelated,
};
use crate::execute::{Executor, RecipeProof, Round, Run, Stage};
use crate::fault::{Difficulty, Edit, ErrorType, Family, Fault, Place, Step, Variant};
use crate::project::recipe::Project;
use crate::{Error, Result};

pub(crate) enum ProofOutcome {
    Proven(Box<FaultProof>),
    Rejected(Rejection, Box<Run>),
}

impl ProofOutcome {
    /// As a dataset records it.
    pub fn steady(self, recipe: &RecipeProof) -> Self {
        match self {
            Self::Proven(mut proof) => {
                proof.make_steady(recipe);
                Self::Proven(proof)
            }
            Self::Rejected(reason, run) => Self::Rejected(
                reason,
                Box::new(crate::benchmark::steady_and_brief(*run, recipe)),
            ),
        }
    }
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
pub(super) fn label(
    project: &Project,
    fault: &mut Fault,
    proof: &FaultProof,
    preset: Preset,
) -> Result<()> {
    let [run, _] = &proof.runs;
    let original = Variant::original(&project.procedure);
    fault.difficulty = Some(Difficulty::observe(
        fault,
        &original,
        &project.variant(&[fault], &[])?,
        run.failed_step(),
        &run.log,
    ));
    // A step that is missing has no command of its own to delete.
    let is_missing = fault.deletes_a_step() && fault.drop.is_none();
    fault.removable = proof.makes_removable() && !is_missing;
    fault.dependent_is_removable = proof.makes_removable() && is_missing;
    fault
        .alternatives
        .retain(|fix| proof.alternatives.contains_key(fix));
    // A reader may blame the gap, which is at the step that follows it.
    if let ([Edit::Delete { step }], Preset::Hard) = (&fault.edits[..], preset) {
        let next = Place::Step(step + 1);
        let is_new = step + 1 < original.steps.len() && !fault.places.contains(&next);
        fault.places.extend(is_new.then_some(next));
    }
    // The command that fails is the surest witness of which one needed the step.
    let lacks_a_package = fault.error_type == ErrorType::E1
        && (preset == Preset::Hard || fault.family() != Family::Command);
    let is_felt_later =
        fault.displaces_a_step() || lacks_a_package || fault.family() == Family::Upstream;
    let is_new = |symptom: &_| is_felt_later && !fault.places.contains(symptom);
    fault.places.extend(proof.symptom.filter(is_new));
    Ok(())
}

pub(super) async fn prove_fault(
    executor: &Executor,
    fault: &Fault,
    recipe: &RecipeProof,
    must_break: MustBreak,
) -> Result<ProofOutcome> {
    let run =
        async |steps: &[Step], round: Round| executor.run_with(&[fault], &[], steps, round).await;
    let variant = executor.project.variant(&[fault], &[])?;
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
    // A reader can tell that a step is missing if the task states what it is there for.
    let misses_a_goal = executor
        .project
        .recipe
        .check
        .broken_promise(&first.log)
        .is_some();
    require!(
        first,
        !fault.deletes_a_step() || first.failed_at() != Some(Stage::Check) || misses_a_goal,
        Rejection::Unlocatable
    );
    let second = run(&variant.steps, Round::Repeat).await?;
    require!(
        second,
        second.failed_at() == first.failed_at(),
        Rejection::Unstable
    );
    let mut package_absent = None;
    if !fault.invented.is_empty() {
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
    // Deleting a step that the fault put in is a proper fix, and an omitted one is gone already.
    if matches!(place, Place::Step(_)) && !matches!(fault.edits[..], [Edit::Omit { .. }]) {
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

/// The fault of `together` that fails alone before any other change is reached, and its run.
fn fails_first<'a>(
    together: &Combination<'a>,
    project: &Project,
    proofs: &'a Proofs,
) -> Option<(&'a str, &'a Run)> {
    let steps = project
        .variant(&together.faults, &together.decoys)
        .ok()?
        .steps;
    together.faults.iter().find_map(|fault| {
        let [run, _] = &proofs.faults.get(&fault.id)?.runs;
        let alone = project.variant(&[fault], &[]).ok()?.steps;
        let reached = run.failed_step()? + 1;
        // The answers that follow a command are part of it.
        let reached = reached
            + alone
                .get(reached..)?
                .iter()
                .take_while(|step| step.answer.is_some())
                .count();
        let is_alike =
            |(own, other): (&Step, &Step)| own.acts_like(other) && own.invented == other.invented;
        let begins_alike = alone[..reached]
            .iter()
            .zip(steps.get(..reached)?)
            .all(is_alike);
        begins_alike.then_some((fault.id.as_str(), run))
    })
}

/// How some of an instance's faults are shown to fail together.
pub(super) struct Shown<'a> {
    pub part: Combination<'a>,
    /// None only if they are [`Implied::Unrelated`].
    pub run: Option<Run>,
    pub implied: Option<Implied>,
}

/// Each part of `whole`, up to the first that does not fail. `run` is called for those that nothing in `known` implies.
pub(super) async fn prove_together<'a>(
    whole: &Combination<'a>,
    project: &Project,
    known: Option<&Proofs>,
    run: impl AsyncFn(&Combination<'a>) -> Result<Run>,
) -> Result<Vec<Shown<'a>>> {
    let mut all = Vec::new();
    for part in whole.parts() {
        let first = known.and_then(|proofs| fails_first(&part, project, proofs));
        let recorded = known.and_then(|proofs| proofs.combinations.get(&part.key()));
        let (run, implied) = match (first, recorded) {
            _ if are_unrelated(&part.faults, whole.faults.len()) => {
                (None, Some(Implied::Unrelated))
            }
            (Some((id, run)), _) => (Some(run.clone()), Some(Implied::FailsFirst(id.to_owned()))),
            (None, Some(run)) => (Some(run.clone()), None),
            (None, None) => (Some(run(&part).await?), None),
        };
        let holds = run.as_ref().is_none_or(|run| run.failed_at().is_some());
        all.push(Shown { part, run, implied });
        if !holds {
            break;
        }
    }
    Ok(all)
}

pub(super) async fn run_together(
    executor: &Executor,
    Combination { faults, decoys }: &Combination<'_>,
) -> Result<Run> {
    let steps = executor.project.variant(faults, decoys)?.steps;
    executor
        .run_with(faults, decoys, &steps, Round::First)
        .await
}
