//! A shell that keeps its state from one command to the next, wherever it runs.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::path::Path;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::time::Instant;

use super::gate::Gate;
use super::{Log, Process, Trouble, reader};
use crate::text::shell::quote;

/// What the shell runs: it takes each request, and answers with its token and the exit code.
pub(super) const SCRIPT: &str = include_str!("scripts/session.sh");
/// For our own commands, which are quick unless the engine is stuck.
pub(super) const OWN_COMMAND_TIME: Duration = Duration::from_secs(300);

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Returned(i32),
    /// It ended the shell as well.
    ShellExited(i32),
}

impl Exit {
    pub fn code(self) -> i32 {
        let (Self::Returned(code) | Self::ShellExited(code)) = self;
        code
    }
}

pub(super) fn new_token() -> String {
    format!("{:032x}", rand::random::<u128>())
}

pub(super) fn request(command: &str) -> String {
    format!("{}\0", command.replace('\0', ""))
}

/// Adds `chunk` to the log, and returns the command's exit code once that has come.
pub(super) fn receive(log: &mut Log, token: &str, chunk: &[u8]) -> Option<i32> {
    log.push(chunk);
    let code = log.cut_at(format!("\0{token}").as_bytes(), 3, chunk.len())?;
    Some(
        String::from_utf8_lossy(&code)
            .trim()
            .parse()
            .unwrap_or(i32::MAX),
    )
}

pub(crate) trait Shell: Sized + Send + 'static {
    /// Sends `command`, and then `payload` for it to read.
    async fn exchange(
        &mut self,
        command: &str,
        payload: impl AsyncRead + Unpin,
        deadline: Instant,
    ) -> Result<Exit, Trouble>;

    /// The output of the latest command.
    fn log(&mut self) -> &mut Log;

    /// A new shell on the same machine; `None` if what ran there has made that impossible.
    async fn open_another(
        &mut self,
        environment: &BTreeMap<String, String>,
    ) -> Result<Option<Self>, Trouble>;

    /// Its way out, unless somebody else guards its network.
    fn gate(&self) -> Option<&Gate>;

    /// The programs that are running besides our own shells.
    async fn strays(&mut self) -> Result<Vec<Process>, Trouble>;

    /// Drops what background programs print, so that they are not held up. It never returns.
    async fn discard_output(&mut self) -> Infallible;

    /// Called after a failure: fails if the machine rather than the command is to blame.
    async fn rule_out_trouble(&mut self, exit: Exit) -> Result<(), Trouble>;

    /// Runs `command` with no standard input.
    async fn run(&mut self, command: &str, deadline: Instant) -> Result<Exit, Trouble> {
        self.exchange(&format!(" {command}"), tokio::io::empty(), deadline)
            .await
    }

    /// Goes on as the ordinary user, with the exported variables and the folder of this root shell.
    async fn become_reader(&mut self) -> Result<Exit, Trouble> {
        // The new shell answers for the one that it replaces.
        let script = format!("printf '\\0%s%3d' \"$1\" 0\n{SCRIPT}");
        let words = format!("bash -c {} bash \"$__breakme_token\"", quote(&script));
        let command = format!("<{}", reader::exec(&words));
        let deadline = Instant::now() + OWN_COMMAND_TIME;
        self.exchange(&command, tokio::io::empty(), deadline).await
    }

    /// Runs a command of ours, which is expected to work.
    async fn expect(&mut self, command: &str) -> Result<(), Trouble> {
        let exit = self.run(command, Instant::now() + OWN_COMMAND_TIME).await;
        self.require_success(exit)
    }

    /// Runs a script of ours in a new process that reads `length` bytes of `input`.
    async fn feed(
        &mut self,
        script: &str,
        input: impl AsyncRead + Unpin,
        length: u64,
    ) -> Result<(), Trouble> {
        // What the script leaves unread must not be taken for commands.
        let command = format!(
            "<head -c {length} | (bash -c {}; s=$?; cat >/dev/null; exit $s)",
            quote(script)
        );
        let exit = self
            .exchange(
                &command,
                input.take(length),
                Instant::now() + OWN_COMMAND_TIME,
            )
            .await;
        self.require_success(exit)
    }

    async fn feed_text(&mut self, script: &str, text: &str) -> Result<(), Trouble> {
        self.feed(script, text.as_bytes(), text.len() as u64).await
    }

    async fn feed_file(&mut self, script: &str, path: &Path) -> Result<(), Trouble> {
        let file = fs_err::tokio::File::open(path)
            .await
            .map_err(Trouble::disk)?;
        let length = file.metadata().await.map_err(Trouble::disk)?.len();
        self.feed(script, file, length).await
    }

    fn require_success(&mut self, exit: Result<Exit, Trouble>) -> Result<(), Trouble> {
        match exit? {
            Exit::Returned(0) => Ok(()),
            other => Err(Trouble::Engine(format!(
                "preparing the container ended with exit code {}: {}",
                other.code(),
                self.log().tail()
            ))),
        }
    }
}
