//! One lasting shell with its gate: the workspace is laid out, work is done, and a new shell runs
//! the check. Proofs, agents, scoring and the Harbor verifier all run their commands through it.

mod agents;
mod stretches;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::Instant;

pub(crate) use agents::{Evidence, Judged};
pub(super) use stretches::Cut;

use super::protocol::{self, in_subshell};
use super::{Instruction, Outcome, Run, Stage, Work};
use crate::project::recipe::{Recipe, User, Workspace};
use crate::sandbox::{Exit, Session, Shell, Trouble, reader};
use crate::text::shell::{self, quote};

/// Where a script finds the files that it brought along.
pub(crate) const BROUGHT: &str = "/run/breakme/brought";
const PREAMBLE: &str = "/run/breakme/preamble";
const INHERITED: &str = "/run/breakme/inherited";
/// How long an interrupted command gets to print its summary.
const GRACE_SECONDS: u32 = 10;
/// The exit codes of `timeout`: after the command has ended when asked, and after it had to be killed.
const TIMED_OUT: i32 = 124;
const KILLED: i32 = 137;
const NO_SHELL: i32 = 127;

/// What all episodes of one project share.
pub(crate) struct EpisodeSetup {
    pub recipe: Recipe,
    pub workspace: Workspace,
    /// For the work and the check together.
    pub seconds: u32,
    /// As a run's record names them.
    pub image: String,
    pub platform: String,
    /// The index is later than the recipe's, so a run that fails keeps its packages' versions as the likely cause.
    pub is_later_day: bool,
}

impl EpisodeSetup {
    fn deadline(&self) -> Instant {
        Instant::now() + Duration::from_secs(self.seconds.into())
    }

    /// A run in which nothing has happened.
    pub(super) fn run_with(&self, outcome: Outcome) -> Run {
        Run {
            outcome,
            log: String::new(),
            image: self.image.clone(),
            platform: self.platform.clone(),
            resumed_after: Vec::new(),
            milliseconds: Vec::new(),
            traffic: Default::default(),
            left_running: BTreeSet::new(),
            reads_document: false,
        }
    }
}

/// Why an episode cannot go on.
pub(crate) enum Stop {
    Failed(i32),
    Trouble(Trouble),
}

impl From<Trouble> for Stop {
    fn from(trouble: Trouble) -> Self {
        Self::Trouble(trouble)
    }
}

/// It owns its shells, and with them its container, which is removed when it is dropped.
pub(crate) struct Episode<S = Session> {
    setup: Arc<EpisodeSetup>,
    pub shell: S,
    /// Stays open during the check, and with it any service that the work started.
    work_shell: Option<S>,
    stage: Stage,
    deadline: Instant,
    lap_started: Instant,
    /// Its record so far.
    run: Run,
    unproven: Vec<String>,
    /// Its share of the machine.
    permits: Vec<OwnedSemaphorePermit>,
    /// Where it has yet to get its right to a core.
    jobs: Option<Arc<Semaphore>>,
}

impl<S: Shell> Episode<S> {
    /// `shell` has the recipe's variables. The time limit starts now.
    pub fn new(setup: Arc<EpisodeSetup>, shell: S) -> Self {
        Self {
            shell,
            work_shell: None,
            stage: Stage::Start,
            deadline: setup.deadline(),
            lap_started: Instant::now(),
            run: setup.run_with(Outcome::Passed),
            unproven: Vec::new(),
            permits: Vec::new(),
            jobs: None,
            setup,
        }
    }

    pub(super) fn hold(&mut self, permit: OwnedSemaphorePermit) {
        self.permits.push(permit);
    }

    /// Gives its share of the machine back, or never takes one.
    pub(super) fn release(&mut self) {
        (self.permits, self.jobs) = (Vec::new(), None);
    }

    /// Makes it wait for one of `jobs` before the project's first command.
    pub(super) fn queue_for(&mut self, jobs: Arc<Semaphore>) {
        self.jobs = Some(jobs);
    }

    pub(super) async fn take_job(&mut self) {
        if let Some(jobs) = self.jobs.take() {
            let started = Instant::now();
            self.permits.extend(jobs.acquire_owned().await);
            self.discount_since(started);
        }
    }

    /// Counts this time neither towards the limit nor in the record.
    pub(super) fn discount_since(&mut self, started: Instant) {
        self.deadline += started.elapsed();
        self.lap_started += started.elapsed();
    }

    pub(super) fn note_document_read(&mut self) {
        self.run.reads_document = true;
    }

    /// How long the last step or the start took.
    pub(super) fn last_lap(&self) -> u64 {
        self.run.milliseconds.last().copied().unwrap_or(0)
    }

    /// Gives it its whole time again.
    pub(super) fn restart_clock(&mut self) {
        self.deadline = self.setup.deadline();
    }

    /// Leaves the time since the last step out of the record.
    pub(super) fn restart_lap(&mut self) {
        self.lap_started = Instant::now();
    }

    pub(super) fn end_lap(&mut self) {
        self.run
            .milliseconds
            .push(self.lap_started.elapsed().as_millis() as u64);
        self.restart_lap();
    }

    async fn run(&mut self, command: &str, deadline: Instant) -> Result<Exit, Trouble> {
        let running = self.shell.run(command, deadline);
        let Some(work_shell) = &mut self.work_shell else {
            return running.await;
        };
        tokio::select! {
            exit = running => exit,
            never = work_shell.discard_output() => match never {},
        }
    }

    pub(super) async fn require(&mut self, command: &str) -> Result<(), Stop> {
        let exit = self.run(command, self.deadline).await?;
        self.fail_unless(exit == Exit::Returned(0), exit).await
    }

    async fn fail_unless(&mut self, is_good: bool, exit: Exit) -> Result<(), Stop> {
        if is_good {
            return Ok(());
        }
        self.shell.rule_out_trouble(exit).await?;
        Err(Stop::Failed(exit.code()))
    }

    /// Every shell starts as root's. This makes it that of the recipe's user.
    pub(super) async fn become_user(&mut self) -> Result<(), Stop> {
        if self.setup.recipe.user == User::Root {
            return Ok(());
        }
        let exit = self.shell.become_reader().await?;
        self.fail_unless(exit == Exit::Returned(0), exit).await
    }

    /// Makes the workspace, with this text as its document, and runs the recipe's prerequisites.
    pub(super) async fn lay_out(&mut self, document: &str) -> Result<(), Stop> {
        let setup = Arc::clone(&self.setup);
        let (workspace, prerequisites) = (&setup.workspace, &setup.recipe.prerequisites);
        self.shell
            .feed_file(&workspace.unpack_script(), &workspace.source)
            .await?;
        for (script, text) in workspace.document_scripts(document) {
            self.shell.feed_text(&script, text).await?;
        }
        self.shell
            .expect(&format!(
                "bash -c {} && cd {}",
                quote(&workspace.history),
                quote(&workspace.start)
            ))
            .await?;
        if setup.recipe.user == User::Ordinary {
            self.require(&reader::add()).await?;
        }
        self.become_user().await?;
        self.take_job().await;
        if !prerequisites.is_empty() {
            self.stage = Stage::Prerequisites;
            let script = shell::script(prerequisites.iter().map(String::as_str));
            self.require(&format!("({script})")).await?;
        }
        self.end_lap();
        Ok(())
    }

    fn tell_gate_of(&self, step: &Instruction) {
        if let Some(gate) = self.shell.gate() {
            gate.add_invented(&step.invented);
            step.vouched
                .iter()
                .for_each(|names| gate.restrict_to(names));
        }
    }

    pub(super) async fn run_step(&mut self, index: usize, step: &Instruction) -> Result<(), Stop> {
        self.stage = Stage::Step(index + 1);
        self.tell_gate_of(step);
        self.require(&step.command).await?;
        self.end_lap();
        Ok(())
    }

    /// Ends the steps: notes the variables that the check takes over.
    pub(super) async fn hand_over(&mut self) -> Result<(), Stop> {
        self.require(&protocol::hand_over(&self.setup.recipe.check, INHERITED))
            .await
    }

    async fn run_script(&mut self, script: &str, files: &[u8], user: User) -> Result<(), Stop> {
        if !files.is_empty() {
            let unpack = format!("mkdir {BROUGHT} && tar -xf - -C {BROUGHT}");
            self.shell.feed(&unpack, files, files.len() as u64).await?;
        }
        let script = protocol::with_last_line(script, &self.setup.recipe.check, INHERITED);
        self.write_script(&script, "").await?;
        self.start_script(user).await?;
        self.end_lap();
        Ok(())
    }

    /// `first` is run before the script, in its shell.
    async fn write_script(&mut self, script: &str, first: &str) -> Result<(), Trouble> {
        let preamble = protocol::script_preamble(&self.setup.recipe.check, INHERITED) + first;
        let write = format!("cat >{PREAMBLE}");
        self.shell.feed_text(&write, &preamble).await?;
        self.shell.feed_text("cat >.set-up.sh", script).await
    }

    async fn start_script(&mut self, user: User) -> Result<(), Stop> {
        self.stage = Stage::Step(1);
        let command = protocol::run_script(PREAMBLE);
        match user == self.setup.recipe.user {
            true => self.require(&command).await,
            false => self.require(&reader::as_root(&command)).await,
        }
    }

    pub(super) async fn run_work(&mut self, work: Work<'_>) -> Result<(), Stop> {
        match work {
            Work::Script(script, files) => {
                self.run_script(script, files, self.setup.recipe.user).await
            }
            Work::Build(script, files) => self.run_script(script, files, User::Root).await,
            Work::Steps(steps) => {
                for (index, step) in steps.iter().enumerate() {
                    self.run_step(index, step).await?;
                }
                self.hand_over().await
            }
        }
    }

    async fn try_check_shell(&mut self) -> Result<(), Stop> {
        let setup = Arc::clone(&self.setup);
        let EpisodeSetup {
            recipe, workspace, ..
        } = &*setup;
        let mut environment = recipe.env.clone();
        environment.insert("BASH_ENV".to_owned(), String::new());
        let shell = self
            .shell
            .open_another(&environment)
            .await?
            .ok_or(Stop::Failed(NO_SHELL))?;
        self.work_shell = Some(std::mem::replace(&mut self.shell, shell));
        let strays = self.shell.strays().await?;
        self.become_user().await?;
        self.require(&format!("cd {}", quote(&workspace.root)))
            .await?;
        let restore = format!(
            "{} || touch /run/breakme/unrestored",
            workspace.restore_script()
        );
        self.shell
            .feed_file(&restore, &workspace.check_files)
            .await?;
        let take_over = protocol::take_over(&recipe.check, INHERITED);
        self.require(&format!(
            "[[ ! -e /run/breakme/unrestored ]] && {take_over}"
        ))
        .await?;
        self.run.left_running = BTreeSet::from_iter(strays.into_iter().map(|stray| stray.name));
        self.restart_lap();
        Ok(())
    }

    /// Changes to a new shell, in which the check's own files are restored.
    pub(super) async fn open_check_shell(&mut self) -> Result<(), Stop> {
        self.stage = Stage::Check;
        let opened = self.try_check_shell().await;
        if let Err(Stop::Trouble(Trouble::Engine(_))) = opened {
            // What the steps left running may have used up the processes or the memory.
            let shell = self.work_shell.as_mut().unwrap_or(&mut self.shell);
            shell.rule_out_trouble(Exit::Returned(0)).await?;
        }
        opened
    }

    pub(super) async fn check(&mut self) -> Result<(), Stop> {
        self.open_check_shell().await?;
        self.run_check().await
    }

    async fn run_check(&mut self) -> Result<(), Stop> {
        self.require(&in_subshell(&self.setup.recipe.check.script()))
            .await?;
        let is_satisfied = self
            .setup
            .recipe
            .check
            .is_satisfied_by(&self.shell.log().text());
        self.fail_unless(is_satisfied, Exit::Returned(0)).await
    }

    /// The record up to here, without the time since the last step.
    pub(super) fn into_record(mut self, ended: Result<(), Stop>) -> Run {
        let at = self.stage;
        self.run.log = self.shell.log().tail();
        self.run.traffic = self
            .shell
            .gate()
            .map(|gate| gate.take_traffic())
            .unwrap_or_default();
        if let Err(stop) = ended {
            self.run.traffic.packages.clear();
            if !self.setup.is_later_day {
                self.run.traffic.python_versions.clear();
            }
            self.run.outcome = match stop {
                Stop::Failed(exit_code) => Outcome::Failed { at, exit_code },
                Stop::Trouble(trouble) => Outcome::Inconclusive { at, trouble },
            };
        }
        self.run
    }

    pub(super) fn finish(mut self, ended: Result<(), Stop>) -> Run {
        self.end_lap();
        self.into_record(ended)
    }

    /// The exit code and output of `command`; 124 if it had to be stopped after `seconds`.
    pub async fn probe(&mut self, command: &str, seconds: u32) -> Result<(i32, String), Trouble> {
        let limited = format!(
            "timeout --signal=INT --kill-after={GRACE_SECONDS} {seconds} bash -c {}",
            quote(command)
        );
        let deadline = Instant::now() + Duration::from_secs((seconds + 3 * GRACE_SECONDS).into());
        let code = self.run(&limited, deadline).await?.code();
        Ok((
            if code == KILLED { TIMED_OUT } else { code },
            self.shell.log().text(),
        ))
    }
}
