//! Runs of an agent's work, which share nothing with the proofs: they hold the faulty document.

use std::collections::BTreeSet;

use super::lab::Reach;
use super::retry::{Patience, retry};
use super::trial::{Origin, Trial, Work};
use super::{Lab, Outcome, RecipeProof, Round, Run, bluff};
use crate::Result;
use crate::fault::Step;
use crate::sandbox::{Policy, Trouble};
use crate::storage::digest;

/// An agent's way to set the project up.
#[derive(Clone, Copy, Default)]
pub(crate) struct Script<'a> {
    pub text: &'a str,
    /// A tar file, which is unpacked in [`super::BROUGHT`]; empty for none.
    pub files: &'a [u8],
    /// An image to use in place of the lab's.
    pub image: Option<&'a str>,
}

impl Lab<'_> {
    /// The working recipe's first run, from the cache if it has passed before.
    pub async fn run_working_recipe(&self) -> Result<Run> {
        self.run_instructions(&self.original(), Round::First).await
    }

    /// Takes from the working recipe what an agent is held to. `latest` is its run on this machine.
    pub fn hold_agents_to(&self, recipe: &RecipeProof, latest: &Run) {
        let mut signs = recipe.signs();
        signs.retain(|sign| latest.log.contains(sign));
        self.signs.get_or_init(|| signs);
    }

    /// For a lab in which the recipe's own steps are not expected to pass.
    pub fn take_recipe_as_working(&self) {
        self.works_now.set(true).ok();
    }

    /// For a caller that holds a container slot. The pass on record may rest on downloads that have gone.
    async fn works_now(&self) -> bool {
        let passes = async || {
            let steps = self.original();
            self.persist(&self.fresh(&steps), &self.keys(&steps), Round::First)
                .await
                .0
                .passed()
        };
        *self.works_now.get_or_init(passes).await
    }

    /// A failure counts only if it happens twice, and the working recipe does not share it.
    async fn run_fairly(&self, trial: &Trial<'_>) -> Run {
        let once = async || {
            self.try_with(
                trial,
                async |_| Ok(()),
                async |progress| self.check_warily(progress).await,
            )
            .await
        };
        let (first, _) = retry(Patience::Trial, once).await;
        if first.failed_at().is_none() {
            return first;
        }
        let (mut run, _) = retry(Patience::Trial, once).await;
        let Some(at) = run.failed_at() else {
            return run;
        };
        let trouble = match trial.work {
            Work::Steps(steps) if self.is_known_to_pass(at, &self.keys(steps)) => Trouble::Flaky,
            _ if (first.traffic.asked_a_host || run.traffic.asked_a_host)
                && !self.works_now().await =>
            {
                Trouble::RecipeFails
            }
            _ => return run,
        };
        run.outcome = Outcome::Inconclusive { at, trouble };
        run
    }

    /// A fresh container that holds the faulty `document`.
    pub(super) fn agent_trial<'t>(
        &self,
        document: &'t str,
        work: Work<'t>,
        invented: &BTreeSet<String>,
    ) -> Trial<'t> {
        Trial {
            origin: Origin::Fresh { document },
            work,
            policy: Policy {
                invented: invented.clone(),
                ..self.policy(Reach::ImageHosts)
            },
            pauses: &[],
            image: None,
        }
    }

    /// `content` names the work.
    async fn attempt(
        &self,
        document: &str,
        work: Work<'_>,
        image: Option<&str>,
        content: String,
        invented: &BTreeSet<String>,
    ) -> Result<Run> {
        let check = &self.project.recipe.check;
        let guards = (self.signs.get(), bluff::challenges(&check.run));
        let key = digest::of_value(&(
            &self.root_key,
            image,
            document,
            content,
            invented,
            check,
            guards,
        ));
        let _lock = self.locks.lock(key.clone()).await;
        if let Some(run) = self.results.get(&key) {
            return Ok(run);
        }
        let trial = Trial {
            image,
            ..self.agent_trial(document, work, invented)
        };
        let _slot = self.sandbox.container_slot().await;
        let run = self.run_fairly(&trial).await;
        // What a host lacked today it may have tomorrow.
        if run.passed() || run.judges_an_agent() && !run.traffic.missed_a_download {
            self.results.put(key, &run)?;
        }
        Ok(run)
    }

    pub async fn attempt_script(
        &self,
        document: &str,
        script: Script<'_>,
        invented: &BTreeSet<String>,
    ) -> Result<Run> {
        let text = self.project.recipe.fill(script.text);
        let content = digest::of_value(&(&text, digest::of_bytes(script.files)));
        self.attempt(
            document,
            Work::Script(&text, script.files),
            script.image,
            content,
            invented,
        )
        .await
    }

    pub async fn attempt_steps(
        &self,
        document: &str,
        steps: &[Step],
        invented: &BTreeSet<String>,
    ) -> Result<Run> {
        let steps = self.instructions(steps);
        self.attempt(
            document,
            Work::Steps(&steps),
            None,
            digest::of_value(&steps),
            invented,
        )
        .await
    }
}
