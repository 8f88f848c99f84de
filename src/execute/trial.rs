//! One container's part in a run: set it up, run the steps in one shell, run the check in another.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use tempfile::NamedTempFile;
use tokio::time::Instant;

use super::{Lab, Outcome, Run, Stage, protocol};
use crate::sandbox::{Container, ContainerSpec, Exit, Policy, Session, Trouble};
use crate::text::shell::{self, quote};

/// Where a script finds the files that it brought along.
pub(crate) const BROUGHT: &str = "/run/breakme/brought";
pub(super) const INHERITED: &str = "/run/breakme/inherited";

/// A command with its placeholders filled in, and the names to answer "not found" from there on.
#[derive(Clone, Debug, serde::Serialize)]
pub(super) struct Instruction {
    pub command: String,
    pub invented: BTreeSet<String>,
    /// The only packages to be had from there on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vouched: Option<BTreeSet<String>>,
}

impl From<String> for Instruction {
    fn from(command: String) -> Self {
        Self {
            command,
            invented: BTreeSet::new(),
            vouched: None,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Work<'a> {
    Steps(&'a [Instruction]),
    /// An agent's script, which may well end with `exit`, and a tar file of what it brings along.
    Script(&'a str, &'a [u8]),
    /// Whatever an agent does in the shell, which the caller sees to.
    Live,
}

#[derive(Clone, Copy)]
pub(super) enum Origin<'a> {
    Fresh { document: &'a str },
    Snapshot { after: usize, file: &'a Path },
}

/// A point at which to take a snapshot and stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Pause {
    pub after: usize,
    pub most_bytes: u64,
}

pub(super) struct Trial<'a> {
    pub origin: Origin<'a>,
    pub work: Work<'a>,
    pub policy: Policy,
    pub pauses: &'a [Pause],
    /// An image to use in place of the lab's, made from that one.
    pub image: Option<&'a str>,
}

/// A trial that stopped to be resumed from this file.
pub(super) struct Paused {
    pub after: usize,
    pub file: NamedTempFile,
}

pub(super) enum Stop {
    Failed(i32),
    Trouble(Trouble),
    Paused(Paused),
}

impl From<Trouble> for Stop {
    fn from(trouble: Trouble) -> Self {
        Self::Trouble(trouble)
    }
}

/// A trial under way.
pub(super) struct Progress<'a> {
    pub session: Session<'a>,
    pub stage: Stage,
    pub deadline: Instant,
    pub lap: Instant,
    milliseconds: Vec<u64>,
}

impl Progress<'_> {
    fn end_lap(&mut self) {
        let now = Instant::now();
        self.milliseconds
            .push((now - std::mem::replace(&mut self.lap, now)).as_millis() as u64);
    }

    pub async fn require(&mut self, command: &str, may_exit: bool) -> Result<(), Stop> {
        match self.session.run(command, self.deadline).await? {
            Exit::Returned(0) => Ok(()),
            Exit::ShellExited(0) if may_exit => Ok(()),
            ending => {
                self.session.rule_out_trouble(ending).await?;
                Err(Stop::Failed(ending.code()))
            }
        }
    }
}

impl Lab<'_> {
    /// Runs `trial`, for a caller that holds a container slot. If it pauses, the run so far counts as passed.
    pub(super) async fn try_once(&self, trial: &Trial<'_>) -> (Run, Option<Paused>) {
        self.try_with(
            trial,
            async |_| Ok(()),
            async |progress| self.check(progress).await,
        )
        .await
    }

    /// As [`Lab::try_once`], with `live` after the work and `finish` in place of the check.
    pub(super) async fn try_with(
        &self,
        trial: &Trial<'_>,
        live: impl AsyncFnOnce(&mut Progress<'_>) -> Result<(), Stop>,
        finish: impl AsyncFnOnce(&mut Progress<'_>) -> Result<(), Stop>,
    ) -> (Run, Option<Paused>) {
        let mut run = Run {
            outcome: Outcome::Passed,
            log: String::new(),
            image: self.image.id.clone(),
            platform: self.image.platform.clone(),
            resumed_after: Vec::new(),
            milliseconds: Vec::new(),
            traffic: Default::default(),
            left_running: BTreeSet::new(),
        };
        if let Origin::Snapshot { after, .. } = trial.origin {
            run.resumed_after.push(after);
        }
        let mut at = Stage::Start;
        let ended = async {
            let spec = ContainerSpec {
                image: trial.image.unwrap_or(&self.image.id),
                volumes: self.image.volumes(),
                limits: self.limits,
                policy: trial.policy.clone(),
            };
            let container = Container::start(self.sandbox, spec).await?;
            let session = Session::open(&container, &self.project.recipe.env).await?;
            let _job = self.sandbox.job().await;
            let now = Instant::now();
            let deadline = now + Duration::from_secs(self.limits.seconds.into());
            let mut progress = Progress {
                session,
                stage: Stage::Start,
                deadline,
                lap: now,
                milliseconds: Vec::new(),
            };
            let ended = async {
                self.drive(trial, &container, &mut progress, live).await?;
                // The steps' shell stays open, and with it any service that it started.
                let mut steps = None;
                let changed = self
                    .change_to_check_shell(&container, &mut progress, &mut steps)
                    .await;
                if let Err(Stop::Trouble(Trouble::Engine(_))) = changed {
                    // What the steps left running may have used up the processes or the memory.
                    let shell = steps.as_mut().unwrap_or(&mut progress.session);
                    shell.rule_out_trouble(Exit::Returned(0)).await?;
                }
                run.left_running = changed?;
                finish(&mut progress).await
            }
            .await;
            if !matches!(ended, Err(Stop::Paused(_))) {
                progress.end_lap();
            }
            at = progress.stage;
            run.log = progress.session.log.tail();
            run.milliseconds = progress.milliseconds;
            run.traffic = container.gate.take_traffic();
            ended
        };
        match ended.await {
            Ok(()) => return (run, None),
            Err(Stop::Paused(paused)) => return (run, Some(paused)),
            Err(Stop::Failed(exit_code)) => run.outcome = Outcome::Failed { at, exit_code },
            Err(Stop::Trouble(trouble)) => run.outcome = Outcome::Inconclusive { at, trouble },
        }
        run.traffic.packages.clear();
        (run, None)
    }

    async fn drive<'c>(
        &self,
        trial: &Trial<'_>,
        container: &'c Container,
        progress: &mut Progress<'c>,
        live: impl AsyncFnOnce(&mut Progress<'_>) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let done = match trial.origin {
            Origin::Fresh { document } => self.lay_out(document, progress).await.map(|()| 0)?,
            Origin::Snapshot { after, file } => {
                progress.session.restore(file).await.map(|()| after)?
            }
        };
        progress.end_lap();
        let check = &self.project.recipe.check;
        let hand_over = protocol::hand_over(check, INHERITED);
        match trial.work {
            Work::Steps(steps) => {
                for (index, step) in steps.iter().enumerate().skip(done) {
                    if let Some(pause) = trial.pauses.iter().find(|pause| pause.after == index) {
                        let mut file = self.sandbox.snapshots.draft().map_err(Trouble::disk)?;
                        if progress.session.save(&mut file, pause.most_bytes).await? {
                            return Err(Stop::Paused(Paused { after: index, file }));
                        }
                        progress.lap = Instant::now();
                    }
                    progress.stage = Stage::Step(index + 1);
                    container.gate.add_invented(&step.invented);
                    if let Some(names) = &step.vouched {
                        container.gate.restrict_to(names);
                    }
                    progress.require(&step.command, false).await?;
                    progress.end_lap();
                }
                progress.require(&hand_over, false).await?;
            }
            Work::Live => {
                progress.stage = Stage::Step(1);
                live(progress).await?;
                progress.end_lap();
                progress.deadline =
                    Instant::now() + Duration::from_secs(self.limits.seconds.into());
                progress.require(&hand_over, false).await?;
            }
            Work::Script(script, files) => {
                if !files.is_empty() {
                    let unpack = format!("mkdir {BROUGHT} && tar -xf - -C {BROUGHT}");
                    progress
                        .session
                        .feed(&unpack, files, files.len() as u64)
                        .await?;
                }
                progress
                    .session
                    .feed("cat >.set-up.sh", script.as_bytes(), script.len() as u64)
                    .await?;
                progress.stage = Stage::Step(1);
                progress
                    .require(&protocol::run_script(check, INHERITED), true)
                    .await?;
                progress.end_lap();
            }
        }
        Ok(())
    }

    async fn lay_out(&self, document: &str, progress: &mut Progress<'_>) -> Result<(), Stop> {
        let workspace = &self.project.workspace;
        let session = &mut progress.session;
        session
            .feed_file(&workspace.unpack_script(), &workspace.source)
            .await?;
        session
            .feed(
                &workspace.document_script(),
                document.as_bytes(),
                document.len() as u64,
            )
            .await?;
        session
            .expect(&format!(
                "bash -c {} && cd {}",
                quote(&workspace.history),
                quote(&workspace.start)
            ))
            .await?;
        let prerequisites = &self.project.recipe.prerequisites;
        if !prerequisites.is_empty() {
            progress.stage = Stage::Prerequisites;
            progress
                .require(
                    &format!(
                        "({})",
                        shell::script(prerequisites.iter().map(String::as_str))
                    ),
                    false,
                )
                .await?;
        }
        Ok(())
    }
}
