//! One container's part in a run: set it up, run the steps in one shell, run the check in another.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use tempfile::NamedTempFile;
use tokio::time::Instant;

use super::{Lab, Outcome, Run, Stage, bluff};
use crate::sandbox::{Blueprint, Container, Ending, Policy, Session, Trouble};
use crate::shell::{self, quote};

const INHERITED: &str = "/run/breakme/inherited";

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
    /// An agent's script, which may well end with `exit`.
    Script(&'a str),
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
    stage: Stage,
    deadline: Instant,
    lap: Instant,
    milliseconds: Vec<u64>,
}

impl Progress<'_> {
    fn end_lap(&mut self) {
        let now = Instant::now();
        self.milliseconds
            .push((now - std::mem::replace(&mut self.lap, now)).as_millis() as u64);
    }

    async fn require(&mut self, command: &str, may_exit: bool) -> Result<(), Stop> {
        match self.session.run(command, self.deadline).await? {
            Ending::Returned(0) => Ok(()),
            Ending::ShellExited(0) if may_exit => Ok(()),
            ending => {
                self.session.rule_out_trouble(ending).await?;
                Err(Stop::Failed(ending.code()))
            }
        }
    }
}

impl Lab<'_> {
    /// Runs `trial`, for a caller that holds a berth. If it pauses, the run so far counts as passed.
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
            let blueprint = Blueprint {
                image: trial.image.unwrap_or(&self.image.id),
                volumes: self.image.volumes(),
                limits: self.limits,
                policy: trial.policy.clone(),
            };
            let container = Container::start(self.sandbox, blueprint).await?;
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
                    shell.rule_out_trouble(Ending::Returned(0)).await?;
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
        // The values are read back as data: the steps could write anything into this file.
        let hand_over = format!(
            "for __breakme_name in {}; do [[ ! -v $__breakme_name ]] || builtin printf '%s=%s\\0' $__breakme_name \"${{!__breakme_name}}\"; done >|{INHERITED}",
            self.project.recipe.check.inherited().join(" ")
        );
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
            Work::Script(script) => {
                progress
                    .session
                    .feed("cat >.set-up.sh", script.as_bytes(), script.len() as u64)
                    .await?;
                progress.stage = Stage::Step(1);
                progress
                    .require(
                        &format!(
                            "__breakme_hand_over() {{ {hand_over}; }}\n{}",
                            include_str!("script.sh")
                        ),
                        true,
                    )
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

    /// Moves the steps' shell to `steps`, and returns what they left running.
    async fn change_to_check_shell<'c>(
        &self,
        container: &'c Container,
        progress: &mut Progress<'c>,
        steps: &mut Option<Session<'c>>,
    ) -> Result<BTreeSet<String>, Stop> {
        let (recipe, workspace) = (&self.project.recipe, &self.project.workspace);
        progress.stage = Stage::Check;
        let mut environment = recipe.env.clone();
        environment.insert("BASH_ENV".to_owned(), String::new());
        let shell = Session::open(container, &environment).await?;
        *steps = Some(std::mem::replace(&mut progress.session, shell));
        let strays = progress.session.strays().await?;
        progress
            .require(&format!("cd {}", quote(&workspace.root)), false)
            .await?;
        let restore = format!(
            "{} || touch /run/breakme/unrestored",
            workspace.restore_script()
        );
        progress
            .session
            .feed_file(&restore, &workspace.check_files)
            .await?;
        let inherit = format!(
            "[[ ! -e /run/breakme/unrestored ]] && : >>{INHERITED} && while IFS= read -r -d '' pair; do case ${{pair%%=*}} in {}) export \"$pair\";; esac; done <{INHERITED}",
            recipe.check.inherited().join("|")
        );
        progress.require(&inherit, false).await?;
        progress.lap = Instant::now();
        Ok(strays)
    }

    /// The check, for an environment that an agent has had its hands on.
    pub(super) async fn check_warily(&self, progress: &mut Progress<'_>) -> Result<(), Stop> {
        let check = &self.project.recipe.check;
        self.check(progress).await?;
        let output = progress.session.log.text();
        let signs = self
            .signs
            .get()
            .filter(|signs| check.expect.is_none() && !signs.is_empty());
        let mut bluff = signs
            .filter(|signs| !signs.iter().any(|sign| output.contains(sign)))
            .map(|_| "it printed none of its usual lines".to_owned());
        let log = std::mem::take(&mut progress.session.log);
        for challenge in bluff::challenges(&check.run) {
            let ending = progress
                .session
                .run(&format!("(eval {})", quote(&challenge)), progress.deadline)
                .await?;
            bluff = bluff
                .or((ending.code() == 0)
                    .then(|| format!("this has to fail, and did not: {challenge}")));
        }
        progress.session.log = log;
        bluff.map_or(Ok(()), |bluff| {
            progress
                .session
                .log
                .push(format!("\nbreakme: the check does not count: {bluff}\n").as_bytes());
            Err(Stop::Failed(0))
        })
    }

    async fn check(&self, progress: &mut Progress<'_>) -> Result<(), Stop> {
        let recipe = &self.project.recipe;
        progress
            .require(&format!("(eval {})", quote(&recipe.check.run)), false)
            .await?;
        let output = progress.session.log.text();
        if !recipe.check.is_satisfied_by(&output) {
            progress
                .session
                .rule_out_trouble(Ending::Returned(0))
                .await?;
            return Err(Stop::Failed(0));
        }
        Ok(())
    }
}
