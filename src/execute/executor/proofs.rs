//! Runs beside the original document: the recipe's own, and those that resume from its snapshots.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::pin::pin;
use std::time::Duration;

use futures_util::future::maybe_done;
use tokio::sync::SetOnce;

use super::trial::{Paused, Pauses, StartFrom, Trial};
use super::{Executor, Round};
use crate::execute::{Instruction, RecipeFlaw, RecipeProof, Run, Stage};
use crate::fault::{Decoy, Edit, Fault, Step};
use crate::{Result, ecosystem, progress};

/// How often a recipe's repeat looks for a core with nothing to do, while the first run goes on.
const IDLE_LOOKS: Duration = Duration::from_secs(2);

impl Executor {
    /// Runs `steps` and the check beside the original document, from the latest snapshot that fits.
    pub async fn run(&self, steps: &[Step], round: Round) -> Result<Run> {
        self.run_instructions(&self.instructions(steps), round)
            .await
    }

    /// As [`Executor::run`], for steps with these changes in them. A model's command could ask for a
    /// name in ways that reading it does not show, so it gets only the working recipe's packages.
    pub async fn run_with(
        &self,
        faults: &[&Fault],
        decoys: &[&Decoy],
        steps: &[Step],
        round: Round,
    ) -> Result<Run> {
        let of_faults = faults.iter().map(|fault| (&fault.model, &fault.edits));
        let of_decoys = decoys.iter().map(|decoy| (&decoy.model, &decoy.edits));
        let by_models = of_faults
            .chain(of_decoys)
            .filter(|(model, _)| model.is_some());
        let first_edit = by_models.flat_map(|(_, edits)| edits).map(Edit::step).min();
        let mut instructions = self.instructions(steps);
        if let Some(at) =
            first_edit.and_then(|edited| steps.iter().position(|step| step.place.step() >= edited))
        {
            instructions[at].vouched =
                Some(self.vouched(self.baseline.get().map(|(first, _)| first)));
        }
        self.run_instructions(&instructions, round).await
    }

    /// Runs the recipe of a project whose files a stranger has changed, with only the packages that
    /// it had in `published`, its run before that.
    pub async fn run_vouched_by(&self, published: &Run) -> Result<Run> {
        let mut instructions = self.original();
        instructions[0].vouched = Some(self.vouched(Some(published)));
        self.run_instructions(&instructions, Round::First).await
    }

    /// The names that are known to be real.
    fn vouched(&self, working: Option<&Run>) -> BTreeSet<String> {
        let mut names = ecosystem::build_dependencies();
        names.extend(
            working
                .into_iter()
                .flat_map(|run| run.traffic.packages.clone()),
        );
        names.extend(self.project.checkout.facts.metadata.dependencies.clone());
        names
    }

    pub(super) async fn run_instructions(
        &self,
        steps: &[Instruction],
        round: Round,
    ) -> Result<Run> {
        let keys = &self.keys(steps);
        self.cached(steps, round, async {
            if let Some((after, file)) = self.latest_snapshot(&keys[..=steps.len()]).await? {
                let trial = Trial {
                    start: StartFrom::Snapshot { after, file: &file },
                    ..Trial::fresh(steps)
                };
                let (run, _) = self.run_with_retries(&trial, keys, round).await;
                // The file may have been dropped from the cache in the meantime.
                if file.exists() || run.trouble().is_none() {
                    return Ok(run);
                }
            }
            Ok(self
                .run_with_retries(&Trial::fresh(steps), keys, round)
                .await
                .0)
        })
        .await
    }

    /// Only a snapshot that the recipe's proof was resumed from is used.
    async fn latest_snapshot(&self, keys: &[String]) -> Result<Option<(usize, PathBuf)>> {
        let Some((_, proven)) = self.baseline.get() else {
            return Ok(None);
        };
        let original = self.original();
        let original_keys = self.keys(&original);
        let fitting: Vec<usize> = proven
            .iter()
            .copied()
            .filter(|after| keys.get(*after) == original_keys.get(*after))
            .collect();
        let find = |after: &usize| Some((*after, self.sandbox.snapshots.find(&keys[*after])?));
        if fitting.last().is_some_and(|after| find(after).is_none()) {
            self.snapshots_checked
                .get_or_try_init(|| async {
                    self.run_through_snapshots(&original, Pauses::At(proven))
                        .await
                        .map(drop)
                })
                .await?;
        }
        Ok(fitting.iter().rev().find_map(find))
    }

    /// The recipe's own two runs: one in a single fresh container, and one that is handed from
    /// snapshot to snapshot. The second is left out if the first does not pass.
    async fn run_recipe(&self) -> Result<(Run, Option<Run>)> {
        self.is_proving.set(()).ok();
        let (steps, has_passed) = (self.original(), SetOnce::new());
        let mut first = pin!(self.run_instructions(&steps, Round::First));
        let mut second = pin!(maybe_done(async {
            let passed = || tokio::time::timeout(IDLE_LOOKS, has_passed.wait());
            while passed().await.is_err() && !self.sandbox.has_spare_job() {}
            let run = self.cached(&steps, Round::Repeat, async {
                self.snapshots_checked.set(()).ok();
                let pauses = match self.takes_snapshots() {
                    true => Pauses::WhereTheyPay,
                    false => Pauses::Nowhere,
                };
                self.run_through_snapshots(&steps, pauses).await
            });
            run.await
        }));
        let first = tokio::select! {
            first = &mut first => first?,
            () = &mut second => first.await?,
        };
        if !first.passed() {
            return Ok((first, None));
        }
        if !first.left_running.is_empty() && self.project.recipe.probes().is_empty() {
            progress::note(format_args!(
                "{}: its steps leave {:?} running until the container is removed",
                self.project.name, first.left_running
            ));
        }
        self.confine_to(&first.traffic.hosts);
        has_passed.set(()).ok();
        second.as_mut().await;
        let second = second.take_output().expect("it has ended")?;
        self.baseline
            .get_or_init(|| (first.clone(), second.resumed_after.clone()));
        Ok((first, Some(second)))
    }

    /// Runs the recipe in a new container after each snapshot, and keeps those only if it passes.
    async fn run_through_snapshots(
        &self,
        steps: &[Instruction],
        pauses: Pauses<'_>,
    ) -> Result<Run> {
        let keys = &self.keys(steps);
        let stops_a_service =
            !matches!(pauses, Pauses::Nowhere) && steps.iter().any(|step| step.ready.is_some());
        let mut taken: Vec<Paused> = Vec::new();
        let mut milliseconds = Vec::new();
        let mut run = loop {
            let mut trial = Trial {
                pauses,
                ..Trial::fresh(steps)
            };
            if let Some(Paused {
                after,
                file,
                spared,
            }) = taken.last()
            {
                trial.start = StartFrom::Snapshot {
                    after: *after,
                    file: file.path(),
                };
                trial.spared = *spared;
                if let Pauses::At(places) = &mut trial.pauses {
                    *places = &places[places.partition_point(|place| place <= after)..];
                }
            }
            let (run, paused) = self.run_with_retries(&trial, keys, Round::Repeat).await;
            milliseconds.extend(run.milliseconds.iter().skip(usize::from(!taken.is_empty())));
            match paused {
                Some(paused) => taken.push(paused),
                None => break run,
            }
        };
        if !run.passed() && (!taken.is_empty() || stops_a_service) {
            // Something that the steps need did not survive a snapshot, so this recipe has none.
            tracing::debug!(outcome = ?run.outcome, log = run.log, "the recipe does not survive snapshots");
            return Ok(self
                .run_with_retries(&Trial::fresh(steps), keys, Round::Repeat)
                .await
                .0);
        }
        run.milliseconds = milliseconds;
        run.resumed_after = taken.iter().map(|paused| paused.after).collect();
        for Paused { after, file, .. } in taken {
            self.sandbox.snapshots.keep(&keys[after], file).await?;
        }
        Ok(run)
    }

    pub async fn prove_recipe(&self) -> Result<Result<RecipeProof, RecipeFlaw>> {
        let (fresh, resumed) = match self.run_recipe().await? {
            (fresh, Some(resumed)) if resumed.passed() => (fresh, resumed),
            (_, Some(resumed)) if resumed.trouble().is_none() => {
                return Ok(Err(RecipeFlaw::PassesOnlyOnce(resumed)));
            }
            (_, Some(run)) | (run, None) => return Ok(Err(RecipeFlaw::DoesNotPass(run))),
        };
        let proof = |without_steps| RecipeProof {
            fresh,
            resumed,
            without_steps,
        };
        Ok(self.run_without_steps().await?.map(proof))
    }

    /// The run that shows that the check needs the steps.
    pub async fn run_without_steps(&self) -> Result<Result<Run, RecipeFlaw>> {
        let clone = self.project.workspace.bare_clone.clone();
        let clone = clone.map(Instruction::from);
        let run = self.run_instructions(clone.as_slice(), Round::First);
        let run = run.await?;
        Ok(match run.failed_at() {
            _ if run.passed() => Err(RecipeFlaw::VacuousCheck),
            Some(Stage::Check) => Ok(run),
            _ => Err(RecipeFlaw::DoesNotPass(run)),
        })
    }

    /// Runs what somebody would try who never opened the document.
    pub async fn try_usual_install(&self) -> Result<Run> {
        let steps: Vec<Instruction> = self
            .project
            .usual_install()
            .into_iter()
            .map(Instruction::from)
            .collect();
        self.run_instructions(&steps, Round::First).await
    }
}
