//! Tries candidates in Docker until one is proven.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::draft::{draft, quote};
use super::plan::Candidate;
use super::{GivenUp, Reason, checks};
use crate::Result;
use crate::ecosystem::{Purpose, Subject};
use crate::execute::{Conditions, Executor, Outcome, RecipeFlaw, Run, Stage, explain};
use crate::fault::Variant;
use crate::progress::Task;
use crate::project::recipe::{Check, Project, Recipe};
use crate::project::source::Checkout;
use crate::sandbox::{Engine, Limit, Trouble};

/// How many failing side steps may be left out of one route.
const MOST_DROPPED: usize = 3;

pub(super) struct Search<'a> {
    pub engine: &'a Engine,
    pub conditions: &'a Conditions,
    pub checkout: Arc<Checkout>,
    pub subject: &'a Subject<'a>,
    /// The user's, in place of an inferred one.
    pub check: Option<&'a Check>,
    pub task: &'a Task,
}

fn given_up(run: &Run, project: &Project) -> GivenUp {
    let reason = match run.trouble() {
        None if run.failed_at() == Some(Stage::Check) => Reason::NoCheck,
        None => Reason::StepFailed,
        Some(Trouble::Limit(Limit::Time)) => Reason::OutOfTime,
        Some(Trouble::Limit(_)) => Reason::TooHeavy,
        Some(_) => Reason::Infrastructure,
    };
    GivenUp {
        reason,
        detail: format!(
            "the set-up {}{}",
            if run.trouble().is_some() { "is " } else { "" },
            explain(run, project)
        ),
    }
}

impl Search<'_> {
    fn project(&self, recipe: Recipe) -> Result<Project> {
        Project::new(
            self.engine.cache(),
            self.subject.name,
            recipe,
            Arc::clone(&self.checkout),
        )
    }

    async fn executor(&self, project: &Project) -> Result<Executor> {
        let sandbox = self.engine.sandbox().await?;
        Ok(Executor::new(
            sandbox,
            project,
            sandbox.image(&project.recipe.image).await?,
            self.conditions,
        ))
    }

    /// Proves a recipe that has its check.
    pub async fn prove(&self, recipe: Recipe) -> Result<Result<Recipe, GivenUp>> {
        let project = self.project(recipe)?;
        let flaw = match self.executor(&project).await?.prove_recipe().await? {
            Ok(_) => return Ok(Ok(project.recipe.clone())),
            Err(RecipeFlaw::DoesNotPass(run)) => given_up(&run, &project),
            Err(flaw @ RecipeFlaw::VacuousCheck) => GivenUp {
                reason: Reason::NoCheck,
                detail: flaw.into_error(&project).to_string(),
            },
            Err(flaw) => GivenUp {
                reason: Reason::Flaky,
                detail: flaw.into_error(&project).to_string(),
            },
        };
        Ok(Err(flaw))
    }

    /// Runs the route, leaving out side steps that fail, and returns it with the checks that pass.
    async fn explore(
        &self,
        Candidate {
            mut base,
            mut route,
            tests,
        }: Candidate,
    ) -> Result<Result<(Recipe, Vec<Check>), GivenUp>> {
        let mut first_failure = None;
        for _ in 0..=MOST_DROPPED {
            let project = self.project(draft(&base, &mut route, self.subject))?;

            let steps = Variant::original(&project.procedure).steps;
            let (run, checks) = self
                .executor(&project)
                .await?
                .explore(&steps, async |episode| match self.check {
                    Some(check) => Ok(vec![check.clone()]),
                    None => checks::find(episode, self.subject, &route, &tests).await,
                })
                .await;
            if let Some(checks) = checks {
                return Ok(Ok((project.recipe, checks)));
            }
            let failure = given_up(&run, &project);
            let (Outcome::Failed {
                at: Stage::Step(number),
                ..
            }
            | Outcome::Inconclusive {
                at: Stage::Step(number),
                trouble: Trouble::Limit(_),
            }) = run.outcome
            else {
                return Ok(Err(failure));
            };
            first_failure.get_or_insert(failure);
            let step = &route.steps[number - 1];
            if !run.traffic.denied.is_disjoint(&project.withheld())
                && base.withhold.is_none()
                && route.steps.iter().any(|step| step.has(Purpose::Install))
            {
                // One of its tools depends on a published release of the project itself.
                base.withhold = Some(BTreeSet::new());
            } else if step.command.line() == route.anchor || step.purpose == Purpose::Build {
                break;
            } else {
                base.already_broken.extend(
                    (run.traffic.refused.is_empty() && run.trouble().is_none())
                        .then(|| quote(step)),
                );
                route.steps.remove(number - 1);
            }
        }
        Ok(Err(
            first_failure.expect("the loop ends only after a failure")
        ))
    }

    async fn attempt(&self, candidate: Candidate) -> Result<Result<Recipe, GivenUp>> {
        let (recipe, checks) = match self.explore(candidate).await? {
            Ok(found) => found,
            Err(failure) => return Ok(Err(failure)),
        };
        let detail = format!(
            "the steps of {} ran, but neither a test nor a use of the project works afterwards; give one with --check",
            recipe.document
        );
        let mut failure = GivenUp {
            reason: Reason::NoCheck,
            detail,
        };
        for check in checks {
            self.task
                .stage(format_args!("proving it with `{}`", check.run), 0);
            let root = format!(
                "/workspace/{}",
                recipe.folder.as_deref().unwrap_or(self.subject.name)
            );
            let check = Check {
                run: check.run.replace("/testbed", &root),
                inherit: recipe.check.inherit.clone(),
                ..check
            };
            match self
                .prove(Recipe {
                    check,
                    ..recipe.clone()
                })
                .await?
            {
                Ok(proven) => return Ok(Ok(proven)),
                Err(flaw) if flaw.reason == Reason::Infrastructure => return Ok(Err(flaw)),
                Err(flaw) => failure = flaw,
            }
        }
        Ok(Err(failure))
    }

    /// The first candidate that is proven. `failures` gets the others' as they happen.
    pub async fn first_proven(
        &self,
        candidates: Vec<Candidate>,
        failures: &mut Vec<GivenUp>,
    ) -> Result<Option<Recipe>> {
        for candidate in candidates {
            let (base, route) = (&candidate.base, &candidate.route);
            self.task.stage(
                format_args!(
                    "trying {}:{} ({}, {} steps)",
                    base.document,
                    route.anchor,
                    base.origin,
                    route.steps.len()
                ),
                0,
            );
            match self.attempt(candidate).await? {
                Ok(recipe) => return Ok(Some(recipe)),
                Err(failure) if failure.reason == Reason::Infrastructure => {
                    return Err(crate::Error::Infrastructure(failure.detail));
                }
                Err(failure) => failures.push(failure),
            }
        }
        Ok(None)
    }
}
