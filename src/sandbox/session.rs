//! A shell in a container that keeps its state from one command to the next.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use bollard::container::AttachContainerResults;
use futures_util::StreamExt;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::time::Instant;

use super::container::lost_connection;
use super::{Container, Limit, Log, Trouble};
use crate::text::shell::quote;

/// For our own commands, which are quick unless the engine is stuck.
const PATIENCE: Duration = Duration::from_secs(300);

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

pub(crate) struct Session<'a> {
    pub container: &'a Container,
    exec: String,
    streams: AttachContainerResults,
    marker: Vec<u8>,
    printed: u64,
    /// The output of the latest command.
    pub log: Log,
}

impl<'a> Session<'a> {
    pub async fn open(
        container: &'a Container,
        environment: &BTreeMap<String, String>,
    ) -> Result<Self, Trouble> {
        let token = format!("{:032x}", rand::random::<u128>());
        let marker = format!("\0{token}").into_bytes();
        let (exec, streams) = container
            .bash(include_str!("scripts/session.sh"), &[token], environment)
            .await?;
        Ok(Self {
            container,
            exec,
            streams,
            marker,
            printed: 0,
            log: Log::default(),
        })
    }

    /// Runs `command` with no standard input.
    pub async fn run(&mut self, command: &str, deadline: Instant) -> Result<Exit, Trouble> {
        self.exchange(&format!(" {command}"), tokio::io::empty(), deadline)
            .await
    }

    /// Runs a command of ours, which is expected to work.
    pub async fn expect(&mut self, command: &str) -> Result<(), Trouble> {
        let exit = self.run(command, Instant::now() + PATIENCE).await;
        self.require_success(exit)
    }

    /// Runs a script of ours in a new process that reads `length` bytes of `input`.
    pub async fn feed(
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
            .exchange(&command, input.take(length), Instant::now() + PATIENCE)
            .await;
        self.require_success(exit)
    }

    pub async fn feed_file(&mut self, script: &str, path: &Path) -> Result<(), Trouble> {
        let file = fs_err::tokio::File::open(path)
            .await
            .map_err(Trouble::disk)?;
        let length = file.metadata().await.map_err(Trouble::disk)?.len();
        self.feed(script, file, length).await
    }

    fn require_success(&self, exit: Result<Exit, Trouble>) -> Result<(), Trouble> {
        match exit? {
            Exit::Returned(0) => Ok(()),
            other => Err(Trouble::Engine(format!(
                "preparing the container ended with exit code {}: {}",
                other.code(),
                self.log.tail()
            ))),
        }
    }

    async fn exchange(
        &mut self,
        command: &str,
        payload: impl AsyncRead + Unpin,
        deadline: Instant,
    ) -> Result<Exit, Trouble> {
        self.log = Log::default();
        let Self {
            container,
            streams,
            marker,
            printed,
            log,
            ..
        } = self;
        let send = async {
            streams
                .input
                .write_all(format!("{}\0", command.replace('\0', "")).as_bytes())
                .await?;
            tokio::io::copy_buf(
                &mut BufReader::with_capacity(1 << 18, payload),
                &mut streams.input,
            )
            .await?;
            std::future::pending::<std::io::Result<()>>().await
        };
        let receive = async {
            while let Some(chunk) = streams.output.next().await {
                let chunk = chunk?.into_bytes();
                log.push(&chunk);
                if let Some(code) = log.cut_at(marker, 3, chunk.len()) {
                    return Ok(Some(
                        String::from_utf8_lossy(&code)
                            .trim()
                            .parse()
                            .unwrap_or(i32::MAX),
                    ));
                }
                *printed += chunk.len() as u64;
                if *printed > u64::from(container.limits.output_mb) << 20 {
                    return Err(Trouble::Limit(Limit::Output));
                }
            }
            Ok(None)
        };
        let returned = tokio::select! {
            // Trouble first: a client may give up because of it in the same moment.
            biased;
            trouble = container.gate.trouble() => return Err(trouble),
            () = tokio::time::sleep_until(deadline) => return Err(match container.gate.is_waiting_for_a_host() {
                true => Trouble::Network("time ran out while a host was being asked".to_owned()),
                false => Trouble::Limit(Limit::Time),
            }),
            returned = receive => returned?,
            Err(cause) = send => return Err(Trouble::Engine(cause.to_string())),
        };
        match returned {
            Some(code) => Ok(Exit::Returned(code)),
            None => self.exit_code().await.map(Exit::ShellExited),
        }
    }

    /// Of a shell whose output has ended, unless that is because the engine let go of it.
    async fn exit_code(&mut self) -> Result<i32, Trouble> {
        let code = self.container.exit_code(&self.exec).await?;
        let sign = format!(
            "/run/breakme/cut-off-{}",
            String::from_utf8_lossy(&self.marker[1..])
        );
        match self.container.read_file(&sign, 1).await?.is_empty() {
            true => Ok(code),
            false => Err(lost_connection()),
        }
    }

    /// The names of the programs that are running besides our own shells.
    pub async fn strays(&mut self) -> Result<BTreeSet<String>, Trouble> {
        self.expect(include_str!("scripts/strays.sh")).await?;
        Ok(self
            .log
            .text()
            .lines()
            .filter_map(|line| line.strip_prefix("stray:"))
            .map(str::to_owned)
            .collect())
    }

    /// Called after a failure: fails if the machine rather than the command is to blame.
    pub async fn rule_out_trouble(&mut self, exit: Exit) -> Result<(), Trouble> {
        const LIMITS: &str = include_str!("scripts/limits.sh");
        if self.log.text().contains("No space left on device") {
            return Err(Trouble::disk("no space left in the container"));
        }
        self.container.gate.rule_out_delay()?;
        let failure = std::mem::take(&mut self.log);
        let report = async {
            let mut spare;
            let session = match exit {
                Exit::Returned(_) => &mut *self,
                Exit::ShellExited(_) => {
                    spare = Session::open(self.container, &BTreeMap::new()).await?;
                    &mut spare
                }
            };
            session
                .run(&format!("set +eux\n{LIMITS}"), Instant::now() + PATIENCE)
                .await?;
            Ok::<String, Trouble>(session.log.text())
        };
        let report = report.await;
        self.log = failure;
        match report? {
            report if report.contains("limit:memory") => Err(Trouble::Limit(Limit::Memory)),
            report if report.contains("limit:processes") => Err(Trouble::Limit(Limit::Processes)),
            _ => Ok(()),
        }
    }
}
