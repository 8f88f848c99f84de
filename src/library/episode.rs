//! A shell in a task's workspace, for an agent of the caller's.

use std::fmt;
use std::time::Duration;

use serde::Serialize;
use tokio::runtime::Handle;

use crate::ecosystem::TIMED_OUT;
use crate::evaluate::agent;
use crate::execute;
use crate::sandbox::{Limit, Trouble};
use crate::{Error, Result};

/// What the shell gives for a command that was killed.
const KILLED: i32 = 137;

/// What came of a command.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct CommandResult {
    /// 124 if its time ran out, and 137 once the episode has gone past a limit of its recipe.
    pub exit_code: i32,
    /// Standard output and error together, up to the last MiB.
    pub output: String,
    /// Both, shortened, as `breakme run` tells them to a model.
    pub observation: String,
}

impl CommandResult {
    fn new(exit_code: Option<i32>, output: String) -> Self {
        Self {
            exit_code: exit_code.unwrap_or(TIMED_OUT),
            observation: agent::told(exit_code, &output),
            output,
        }
    }

    fn past(limit: Limit) -> Self {
        Self::new(Some(KILLED), format!("[no more commands are run: {limit}]"))
    }
}

enum State {
    Ready,
    /// The caller has dropped a command, which may still be running.
    Abandoned,
    PastLimit(Limit),
    Closed,
}

/// One lasting shell in a container of its own, which is removed when this is closed or dropped.
/// Nothing done in it has a bearing on a grade.
pub struct Episode {
    inner: Option<execute::Episode>,
    state: State,
    runtime: Handle,
}

impl Episode {
    pub(super) fn new(inner: execute::Episode) -> Self {
        Self {
            inner: Some(inner),
            state: State::Ready,
            runtime: Handle::current(),
        }
    }

    /// Runs a command. After one that outlasts `time`, ends the shell or is cancelled, the next gets a new shell.
    ///
    /// # Errors
    ///
    /// If it is closed, or the engine, the network or the disk fails.
    pub async fn run(&mut self, command: &str, time: Duration) -> Result<CommandResult> {
        if let State::PastLimit(limit) = self.state {
            return Ok(CommandResult::past(limit));
        }
        let inner = self
            .inner
            .as_mut()
            .ok_or_else(|| Error::input("the episode is closed; open another"))?;
        let earlier = std::mem::replace(&mut self.state, State::Abandoned);
        let ran = async {
            if let State::Abandoned = earlier {
                inner.replace_shell().await?;
            }
            // No clock can add the longest durations.
            inner
                .run_command(command, time.min(Duration::from_secs(u32::MAX.into())))
                .await
        };
        match ran.await {
            Ok((exit_code, output)) => {
                self.state = State::Ready;
                Ok(CommandResult::new(exit_code, output))
            }
            Err(Trouble::Limit(limit)) => {
                self.close().await;
                self.state = State::PastLimit(limit);
                Ok(CommandResult::past(limit))
            }
            Err(trouble) => Err(trouble.into()),
        }
    }

    /// Removes the container, and waits until it is gone.
    pub async fn close(&mut self) {
        self.state = State::Closed;
        // The shell goes first: the engine would wait for its unread output to be taken.
        if let Some(container) = self.inner.take().map(|inner| inner.shell.container) {
            container.remove().await;
        }
    }
}

impl Drop for Episode {
    fn drop(&mut self) {
        // The removal is a task, and the dropping thread may have no runtime.
        let _entered = self.runtime.enter();
        self.inner = None;
    }
}

impl fmt::Debug for Episode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Episode").finish_non_exhaustive()
    }
}
