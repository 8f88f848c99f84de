//! Runs a script or steps, and then the check, in the verifier's own container.

use std::fs::File;
use std::io::Seek;
use std::path::Path;

use tokio::time::{Duration, Instant};

use super::case::{CHECK_FILES, Case, DOCUMENT, SOURCE, STAGE};
use super::shell::Shell;
use crate::execute::protocol::{self, in_subshell};
use crate::execute::{Outcome, Run, Stage, challenges};
use crate::fault::Step;
use crate::sandbox::{Exit, Trouble};
use crate::text::shell::quote;

pub(super) enum Work<'a> {
    Script(&'a str),
    Steps(&'a [Step]),
}

/// The archives are open files without a name, out of a script's way.
pub(super) struct Runner<'a> {
    pub case: &'a Case,
    pub source: File,
    pub check_files: File,
}

enum Stop {
    Failed(i32),
    Trouble(Trouble),
}

impl From<Trouble> for Stop {
    fn from(trouble: Trouble) -> Self {
        Self::Trouble(trouble)
    }
}

/// A run under way.
struct Progress {
    shell: Shell,
    stage: Stage,
    deadline: Instant,
}

impl Progress {
    async fn run(&mut self, command: &str) -> Result<Exit, Trouble> {
        self.shell.run(command, self.deadline).await
    }

    async fn require(&mut self, command: &str) -> Result<(), Stop> {
        match self.run(command).await? {
            Exit::Returned(0) => Ok(()),
            ending => Err(Stop::Failed(ending.code())),
        }
    }
}

fn put(name: &str, mut content: impl std::io::Read) -> Result<(), Trouble> {
    fs_err::create_dir_all(STAGE)
        .and_then(|()| fs_err::File::create(Path::new(STAGE).join(name)))
        .and_then(|mut file| std::io::copy(&mut content, &mut file))
        .map(drop)
        .map_err(Trouble::disk)
}

fn put_archive(name: &str, mut archive: &File) -> Result<(), Trouble> {
    archive.rewind().map_err(Trouble::disk)?;
    put(name, archive)
}

impl Runner<'_> {
    /// The container has to be as it was at its start.
    pub async fn run(&self, document: &str, work: Work<'_>) -> Result<Run, Trouble> {
        let Case { recipe, proof, .. } = self.case;
        let mut progress = Progress {
            shell: Shell::open(&recipe.env)?,
            stage: Stage::Start,
            deadline: Instant::now() + Duration::from_secs(recipe.limits.seconds.into()),
        };
        let ended = async {
            put_archive(SOURCE, &self.source)?;
            put(DOCUMENT, document.as_bytes())?;
            progress.require(&self.case.lay_out).await?;
            progress
                .require(&format!("rm {STAGE}/{SOURCE} {STAGE}/{DOCUMENT}"))
                .await?;
            self.set_up(work, &mut progress).await?;
            // The steps' shell stays open, and with it any service that it started.
            let _steps = self.change_to_check_shell(&mut progress).await?;
            self.check(&mut progress).await
        };
        let (ended, at) = (ended.await, progress.stage);
        Ok(Run {
            outcome: match ended {
                Ok(()) => Outcome::Passed,
                Err(Stop::Failed(exit_code)) => Outcome::Failed { at, exit_code },
                Err(Stop::Trouble(trouble)) => Outcome::Inconclusive { at, trouble },
            },
            log: progress.shell.log.tail(),
            image: proof.fresh.image.clone(),
            platform: proof.fresh.platform.clone(),
            resumed_after: Vec::new(),
            milliseconds: Vec::new(),
            traffic: Default::default(),
            left_running: Default::default(),
        })
    }

    async fn set_up(&self, work: Work<'_>, progress: &mut Progress) -> Result<(), Stop> {
        let recipe = &self.case.recipe;
        let inherited = format!("{STAGE}/inherited");
        match work {
            Work::Steps(steps) => {
                for (step, number) in steps.iter().zip(1..) {
                    progress.stage = Stage::Step(number);
                    progress.require(&recipe.fill(step.text())).await?;
                }
                progress
                    .require(&protocol::hand_over(&recipe.check, &inherited))
                    .await
            }
            Work::Script(script) => {
                put("script", recipe.fill(script).as_bytes())?;
                progress
                    .require(&format!("mv {STAGE}/script .set-up.sh"))
                    .await?;
                progress.stage = Stage::Step(1);
                let command = protocol::run_script(&recipe.check, &inherited);
                match progress.run(&command).await?.code() {
                    0 => Ok(()),
                    code => Err(Stop::Failed(code)),
                }
            }
        }
    }

    /// Returns the steps' shell.
    async fn change_to_check_shell(&self, progress: &mut Progress) -> Result<Shell, Stop> {
        let Case {
            recipe,
            restore,
            root,
            ..
        } = self.case;
        progress.stage = Stage::Check;
        let mut environment = recipe.env.clone();
        environment.insert("BASH_ENV".to_owned(), String::new());
        // A script that took bash away has failed, and is no trouble of ours.
        let shell = Shell::open(&environment).map_err(|_| Stop::Failed(127))?;
        let steps = std::mem::replace(&mut progress.shell, shell);
        put_archive(CHECK_FILES, &self.check_files)?;
        progress
            .require(&format!(
                "cd {} && ({restore}) <{STAGE}/{CHECK_FILES} && {}",
                quote(root),
                protocol::take_over(&recipe.check, &format!("{STAGE}/inherited"))
            ))
            .await?;
        Ok(steps)
    }

    async fn check(&self, progress: &mut Progress) -> Result<(), Stop> {
        let check = &self.case.recipe.check;
        progress.require(&in_subshell(&check.run)).await?;
        let (output, signs) = (progress.shell.log.text(), self.case.proof.signs());
        if !check.is_satisfied_by(&output) || protocol::lacks_signs(check, &signs, &output) {
            return Err(Stop::Failed(0));
        }
        let log = std::mem::take(&mut progress.shell.log);
        for challenge in challenges(&check.run) {
            if progress.run(&in_subshell(&challenge)).await?.code() == 0 {
                let bluff = format!("\nbreakme: this has to fail, and did not: {challenge}\n");
                progress.shell.log.push(bluff.as_bytes());
                return Err(Stop::Failed(0));
            }
        }
        progress.shell.log = log;
        Ok(())
    }
}
