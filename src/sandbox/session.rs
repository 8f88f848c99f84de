//! A shell in a container.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;

use bollard::container::AttachContainerResults;
use futures_util::StreamExt;
use tokio::io::{AsyncRead, AsyncWriteExt, BufReader};
use tokio::time::Instant;

use super::container::lost_connection;
use super::gate::Gate;
use super::shell::{self, OWN_COMMAND_TIME};
use super::{Container, Exit, Limit, Log, Process, Shell, Trouble};

/// The container lasts as long as any of its sessions.
pub(crate) struct Session {
    pub container: Arc<Container>,
    exec: String,
    streams: AttachContainerResults,
    token: String,
    printed: u64,
    /// The output of the latest command.
    pub log: Log,
}

impl Session {
    pub async fn open(
        container: &Arc<Container>,
        environment: &BTreeMap<String, String>,
    ) -> Result<Self, Trouble> {
        let token = shell::new_token();
        let (exec, streams) = container
            .bash(shell::SCRIPT, std::slice::from_ref(&token), environment)
            .await?;
        Ok(Self {
            container: Arc::clone(container),
            exec,
            streams,
            token,
            printed: 0,
            log: Log::default(),
        })
    }

    /// Root's shell in the same container, which nothing that the steps set has a bearing on.
    pub async fn open_own(&mut self) -> Result<Self, Trouble> {
        let environment = BTreeMap::from([("BASH_ENV".to_owned(), String::new())]);
        Self::open(&self.container, &environment).await
    }

    /// How many bytes it has printed, and how many its container may still download.
    pub fn usage(&self) -> (u64, u64) {
        (self.printed, self.container.gate.allowance())
    }

    /// Goes on counting from another session's [`Self::usage`].
    pub fn take_over_usage(&mut self, (printed, allowance): (u64, u64)) {
        self.printed = printed;
        self.container.gate.set_allowance(allowance);
    }

    async fn is_disk_full(&mut self) -> Result<bool, Trouble> {
        let mut own = self.open_own().await?;
        let exit = own
            .run(
                include_str!("scripts/is-full.sh"),
                Instant::now() + OWN_COMMAND_TIME,
            )
            .await?;
        Ok(exit == Exit::Returned(0))
    }

    /// Of a shell whose output has ended, unless that is because the engine let go of it.
    async fn exit_code(&mut self) -> Result<i32, Trouble> {
        let code = self.container.exit_code(&self.exec).await?;
        let sign = format!("/run/breakme/cut-off-{}", self.token);
        match self.container.read_file(&sign, 1).await?.is_empty() {
            true => Ok(code),
            false => Err(lost_connection()),
        }
    }
}

impl Shell for Session {
    fn log(&mut self) -> &mut Log {
        &mut self.log
    }

    async fn open_another(
        &mut self,
        environment: &BTreeMap<String, String>,
    ) -> Result<Option<Self>, Trouble> {
        Self::open(&self.container, environment).await.map(Some)
    }

    fn gate(&self) -> Option<&Gate> {
        Some(&self.container.gate)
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
            token,
            printed,
            log,
            ..
        } = self;
        let send = async {
            streams
                .input
                .write_all(shell::request(command).as_bytes())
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
                if let Some(code) = shell::receive(log, token, &chunk) {
                    return Ok(Some(code));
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

    async fn strays(&mut self) -> Result<Vec<Process>, Trouble> {
        self.expect(include_str!("scripts/strays.sh")).await?;
        Ok(self
            .log
            .text()
            .lines()
            .filter_map(|line| line.strip_prefix("stray:"))
            .filter_map(Process::parse)
            .collect())
    }

    async fn discard_output(&mut self) -> Infallible {
        while let Some(Ok(_)) = self.streams.output.next().await {}
        std::future::pending().await
    }

    async fn rule_out_trouble(&mut self, exit: Exit) -> Result<(), Trouble> {
        const LIMITS: &str = include_str!("scripts/limits.sh");
        // Anybody can print that, so a shell of our own has a look.
        if self.log.text().contains("No space left on device") && self.is_disk_full().await? {
            return Err(Trouble::disk("no space left in the container"));
        }
        self.container.gate.rule_out_delay()?;
        let failure = std::mem::take(&mut self.log);
        let report = async {
            let mut spare;
            let session = match exit {
                Exit::Returned(_) => &mut *self,
                Exit::ShellExited(_) => {
                    spare = Session::open(&self.container, &BTreeMap::new()).await?;
                    &mut spare
                }
            };
            session
                .run(
                    &format!("set +eux\n{LIMITS}"),
                    Instant::now() + OWN_COMMAND_TIME,
                )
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
