//! Runs of an agent's work, which share nothing with the proofs: those hold the original document.

use crate::execute::episode::Judged;
use crate::execute::protocol;
use crate::execute::{Evidence, Stage};
use std::collections::BTreeSet;
use std::sync::Arc;

use super::sharing::Shared;
use super::trial::Trial;
use super::{Executor, Reach, Round};
use crate::Result;
use crate::execute::answer::Answer;
use crate::execute::challenges::challenges;
use crate::execute::retry::{RetryPolicy, retry};
use crate::execute::{Episode, Outcome, RecipeProof, Run, Work};
use crate::fault::Step;
use crate::sandbox::{Hosts, ModelRoute, Policy, Trouble};
use crate::storage::digest;

/// What a container has in which an agent works, or its answer runs.
pub(crate) struct AgentContainer<'a> {
    /// The faulty one.
    pub document: &'a str,
    pub invented: &'a BTreeSet<String>,
    /// An image that is made from the executor's, to use in its place.
    pub image: Option<&'a str>,
    pub model: Option<Arc<dyn ModelRoute>>,
}

impl<'a> AgentContainer<'a> {
    /// With the executor's image, and no model.
    pub fn new(document: &'a str, invented: &'a BTreeSet<String>) -> Self {
        Self {
            document,
            invented,
            image: None,
            model: None,
        }
    }
}

/// An agent's way to set the project up.
#[derive(Clone, Copy, Default)]
pub(crate) struct Script<'a> {
    pub text: &'a str,
    /// A tar file, which is unpacked in [`crate::execute::BROUGHT`]; empty for none.
    pub files: &'a [u8],
    /// An image to use in place of the executor's.
    pub image: Option<&'a str>,
    /// Whether it stands for a Dockerfile.
    pub is_build: bool,
}

impl Executor {
    /// The working recipe's first run, from the cache if it has passed before.
    pub async fn run_working_recipe(&self) -> Result<Run> {
        self.run_instructions(&self.original(), Round::First).await
    }

    /// Takes from the working recipe what an agent is held to. `latest` is its run on this machine.
    pub fn hold_agents_to(&self, recipe: &RecipeProof, latest: &Run) {
        let mut signs = recipe.signs();
        signs.retain(|sign| latest.log.contains(sign));
        self.reads_document.set(latest.reads_document).ok();
        self.evidence.get_or_init(|| Evidence {
            signs,
            build_proofs: self.project.build_proofs(),
        });
    }

    /// For an executor in which the recipe's own steps are not expected to pass.
    pub fn take_recipe_as_working(&self) {
        self.works_now.set(true).ok();
    }

    /// For a caller that holds a container slot. The pass on record may rest on downloads that have gone.
    async fn works_now(&self) -> bool {
        let passes = || async {
            let steps = self.original();
            self.run_with_retries(&Trial::fresh(&steps), &self.keys(&steps), Round::First)
                .await
                .0
                .passed()
        };
        *self.works_now.get_or_init(passes).await
    }

    pub(super) fn evidence(&self) -> &Evidence {
        self.evidence.get_or_init(Evidence::default)
    }

    /// For a caller that holds a container slot. A proof is a guess about the project until the working recipe passes it.
    async fn void_proofs(&self) -> Result<&[String], Trouble> {
        let find = || async {
            let (steps, invented) = (self.original(), BTreeSet::new());
            let document = self.project.procedure.document().text();
            let container = AgentContainer::new(document, &invented);
            let (run, unproven) = self.try_answer(&container, Work::Steps(&steps)).await;
            match run.trouble() {
                Some(trouble) => Err(trouble.clone()),
                None if run.passed() || !unproven.is_empty() => Ok(unproven),
                None => Err(Trouble::RecipeFails),
            }
        };
        self.void_proofs
            .get_or_try_init(find)
            .await
            .map(Vec::as_slice)
    }

    /// What a verifier of its own may hold agents to. It takes a run, if the build can be proven at all.
    pub async fn confirmed_evidence(&self) -> Result<Evidence, Trouble> {
        let mut evidence = self.evidence().clone();
        if !evidence.build_proofs.is_empty() {
            let _slot = self.sandbox.container_slot().await;
            let void = self.void_proofs().await?;
            evidence.build_proofs.retain(|proof| !void.contains(proof));
        }
        Ok(evidence)
    }

    /// Work that lacks only what the working recipe lacks too has passed.
    async fn without_void_proofs(&self, mut run: Run, unproven: &[String]) -> Run {
        if !unproven.is_empty() && run.trouble().is_none() {
            match self.void_proofs().await {
                Ok(void) if unproven.iter().all(|proof| void.contains(proof)) => {
                    run.outcome = Outcome::Passed;
                    run.log.truncate(run.log.rfind("\nbreakme: ").unwrap_or(0));
                }
                Ok(_) => {}
                Err(trouble) => {
                    run.outcome = Outcome::Inconclusive {
                        at: Stage::Check,
                        trouble,
                    }
                }
            }
        }
        run
    }

    /// The run, and the proofs of the build that alone failed it.
    async fn try_answer(
        &self,
        container: &AgentContainer<'_>,
        work: Work<'_>,
    ) -> (Run, Vec<String>) {
        let once = || async {
            match self.start_for_agent(container).await {
                Ok(episode) => {
                    let Judged { run, unproven } = episode
                        .judge(container.document, work, self.evidence())
                        .await;
                    (run, unproven)
                }
                Err(run) => (*run, Vec::new()),
            }
        };
        retry(RetryPolicy::Trial, once).await
    }

    pub(super) async fn start_for_agent(
        &self,
        container: &AgentContainer<'_>,
    ) -> Result<Episode, Box<Run>> {
        let policy = Policy {
            invented: container.invented.clone(),
            model: container.model.clone(),
            ..self.policy(Reach::ImageHosts)
        };
        self.start(policy, container.image, None).await
    }

    /// A fresh workspace for an agent's own commands, or the run that shows why there is none.
    pub async fn open_for_agent(&self, container: AgentContainer<'_>) -> Result<Episode, Box<Run>> {
        let slot = self.sandbox.container_slot().await;
        let mut episode = self.start_for_agent(&container).await?;
        episode.hold(slot);
        Self::handed_to_agent(episode, container.document).await
    }

    /// As [`Self::open_for_agent`], for a caller that decides itself how many are open and at work.
    /// Only their starts take turns.
    pub async fn open_for_caller(
        &self,
        container: AgentContainer<'_>,
    ) -> Result<Episode, Box<Run>> {
        let _turn = self.sandbox.start_slot().await;
        let mut episode = self.start_for_agent(&container).await?;
        episode.release();
        Self::handed_to_agent(episode, container.document).await
    }

    async fn handed_to_agent(mut episode: Episode, document: &str) -> Result<Episode, Box<Run>> {
        if let Err(stop) = episode.lay_out(document).await {
            return Err(Box::new(episode.finish(Err(stop))));
        }
        episode.give_to_agent();
        Ok(episode)
    }

    /// Runs the check in what an agent left, unless trouble ended its work.
    pub async fn judge_in_place(&self, episode: Episode, worked: Result<(), Trouble>) -> Run {
        let Judged { run, unproven } = episode.judge_in_place(worked, self.evidence()).await;
        let _slot = match unproven.is_empty() {
            true => None,
            false => Some(self.sandbox.container_slot().await),
        };
        self.without_void_proofs(run, &unproven).await
    }

    /// The hosts that an agent's container can download from.
    pub fn reachable_hosts(&self) -> BTreeSet<String> {
        match self.policy(Reach::ImageHosts).hosts {
            Hosts::Listed { allowed, .. } => allowed,
            Hosts::None | Hosts::Any => BTreeSet::new(),
        }
    }

    async fn run_whole(&self, container: &AgentContainer<'_>, work: Work<'_>) -> Run {
        let (run, unproven) = self.try_answer(container, work).await;
        self.without_void_proofs(run, &unproven).await
    }

    /// The second of two runs. Its failure counts only if the working recipe does not share it.
    async fn unless_ours(&self, work: Work<'_>, first: &Run, mut second: Run) -> Run {
        let Some(at) = second.failed_at() else {
            return second;
        };
        let trouble = match work {
            Work::Steps(steps) if self.is_known_to_pass(at, &self.keys(steps)) => Trouble::Flaky,
            _ if (first.traffic.asked_a_host || second.traffic.asked_a_host)
                && !self.works_now().await =>
            {
                Trouble::RecipeFails
            }
            _ => return second,
        };
        second.outcome = Outcome::Inconclusive { at, trouble };
        second
    }

    fn keep(&self, key: &str, run: &Run) -> Result<()> {
        // What a host lacked today it may have tomorrow.
        match run.passed() || run.judges_an_agent() && !run.traffic.missed_a_download {
            true => self.results.put(key.to_owned(), run),
            false => Ok(()),
        }
    }

    /// The work as a row of commands, and the key of its verdict.
    fn answer<'a>(&self, container: &AgentContainer<'_>, work: Work<'a>) -> (Answer<'a>, String) {
        let check = &self.project.recipe.check;
        let reads_document = self.reads_document.get() != Some(&false)
            || self.known.names_a_document(&check.commands());
        let surroundings = digest::of_value(&(
            reads_document.then_some(container.document),
            &self.root_key,
            container.image,
            container.invented,
            protocol::script_preamble(check, ""),
            protocol::with_last_line("", check, ""),
        ));
        let mut answer = Answer::new(work, &surroundings, container.document, &self.known);
        if reads_document {
            answer.plain = 0;
        }
        let guards = (self.evidence(), challenges(&check.commands()));
        let key = digest::of_value(&(answer.keys.last(), check, guards));
        (answer, key)
    }

    /// A failure counts only if it happens twice, the second time from the start and in one shell.
    async fn attempt(&self, container: &AgentContainer<'_>, work: Work<'_>) -> Result<Run> {
        let (answer, key) = self.answer(container, work);
        let _lock = self.locks.lock(key.clone()).await;
        if let Some(run) = self.results.get(&key) {
            return Ok(run);
        }
        self.forks.add(&answer.keys, &key);
        let mut plan = self.plan(&answer).await;
        if let Some(run) = self.known_failure(&answer) {
            return Ok(run);
        }
        let _slot = self.sandbox.container_slot().await;
        let mut shared = self.try_shared(container, &answer, &mut plan).await;
        if let Shared::FailedWithin(count, first) = &shared {
            if let Some(second) = self.failure_within(container, &answer, *count).await {
                let run = self.unless_ours(work, first, second).await;
                self.keep(&answer.keys[*count], &run)?;
                self.give_up(&answer, &mut plan);
                return Ok(run);
            }
            shared = Shared::Undecided;
        }
        self.give_up(&answer, &mut plan);
        let mut run = match shared {
            Shared::Judged(Judged { run, unproven }) => {
                self.without_void_proofs(run, &unproven).await
            }
            _ => self.run_whole(container, work).await,
        };
        if run.failed_at().is_some() {
            let second = self.run_whole(container, work).await;
            run = self.unless_ours(work, &run, second).await;
        }
        self.keep(&key, &run).map(|()| run)
    }

    /// Tells of work that is to be attempted, so that an earlier run can leave it a snapshot.
    fn expect(&self, container: &AgentContainer<'_>, work: Work<'_>) {
        let (answer, key) = self.answer(container, work);
        if self.results.get(&key).is_none() {
            self.forks.add(&answer.keys, &key);
        }
    }

    pub fn expect_script(&self, document: &str, script: &str, invented: &BTreeSet<String>) {
        let text = self.project.recipe.fill(script);
        let container = AgentContainer::new(document, invented);
        self.expect(&container, Work::Script(&text, &[]));
    }

    pub fn expect_steps(&self, document: &str, steps: &[Step], invented: &BTreeSet<String>) {
        let container = AgentContainer::new(document, invented);
        self.expect(&container, Work::Steps(&self.instructions(steps)));
    }

    pub async fn attempt_script(
        &self,
        document: &str,
        script: Script<'_>,
        invented: &BTreeSet<String>,
    ) -> Result<Run> {
        let text = self.project.recipe.fill(script.text);
        let work = match script.is_build {
            true => Work::Build(&text, script.files),
            false => Work::Script(&text, script.files),
        };
        let container = AgentContainer {
            image: script.image,
            ..AgentContainer::new(document, invented)
        };
        self.attempt(&container, work).await
    }

    pub async fn attempt_steps(
        &self,
        document: &str,
        steps: &[Step],
        invented: &BTreeSet<String>,
    ) -> Result<Run> {
        let container = AgentContainer::new(document, invented);
        self.attempt(&container, Work::Steps(&self.instructions(steps)))
            .await
    }
}
