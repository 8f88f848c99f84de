//! A shell as a process of this machine, for a verifier that is itself in a container.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Stdio;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::time::{Duration, Instant};

use super::gate::Gate;
use super::{Exit, Limit, Log, Shell, Trouble, shell};

/// Marks the processes that a shell started.
const MARK: &str = "BREAKME_SHELL";
/// How long the last output of a shell that has ended may take.
const LAST_OUTPUT: Duration = Duration::from_millis(100);

/// All that it started ends when it is dropped.
pub(crate) struct LocalShell {
    child: Child,
    group: u32,
    input: ChildStdin,
    output: ChildStdout,
    token: String,
    log: Log,
}

fn broken(cause: std::io::Error) -> Trouble {
    Trouble::Engine(format!("the verifier's shell: {cause}"))
}

impl LocalShell {
    pub fn open(environment: &BTreeMap<String, String>) -> Result<Self, Trouble> {
        let token = shell::new_token();
        fs_err::create_dir_all("/run/breakme").map_err(broken)?;
        let mut child = Command::new("bash")
            .args(["-c", shell::SCRIPT, "bash", &token])
            .envs(environment)
            .env(MARK, &token)
            .current_dir("/")
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(broken)?;
        Ok(Self {
            group: child.id().expect("it has not been waited for"),
            input: child.stdin.take().expect("it was piped"),
            output: child.stdout.take().expect("it was piped"),
            child,
            token,
            log: Log::default(),
        })
    }
}

impl Shell for LocalShell {
    async fn exchange(
        &mut self,
        command: &str,
        mut payload: impl AsyncRead + Unpin,
        deadline: Instant,
    ) -> Result<Exit, Trouble> {
        let Self {
            child,
            input,
            output,
            token,
            log,
            ..
        } = self;
        *log = Log::default();
        // A shell that has ended takes nothing, which shows in its output.
        let send = async {
            input
                .write_all(shell::request(command).as_bytes())
                .await
                .ok();
            tokio::io::copy(&mut payload, input).await.ok();
            std::future::pending().await
        };
        let receive = async {
            let mut chunk = vec![0; 1 << 16];
            loop {
                // A service may hold the pipe open after the shell has ended.
                let ended = async {
                    child.wait().await.ok();
                    tokio::time::sleep(LAST_OUTPUT).await;
                };
                let length = tokio::select! {
                    length = output.read(&mut chunk) => length?,
                    () = ended => 0,
                };
                if let Some(code) = shell::receive(log, token, &chunk[..length]) {
                    return Ok(Exit::Returned(code));
                }
                if length == 0 || child.try_wait()?.is_some() && length < chunk.len() {
                    let code = child.wait().await?.code();
                    return Ok(Exit::ShellExited(code.unwrap_or(i32::MAX)));
                }
            }
        };
        tokio::select! {
            exit = receive => exit.map_err(broken),
            never = send => never,
            () = tokio::time::sleep_until(deadline) => Err(Trouble::Limit(Limit::Time)),
        }
    }

    fn log(&mut self) -> &mut Log {
        &mut self.log
    }

    async fn open_another(
        &mut self,
        environment: &BTreeMap<String, String>,
    ) -> Result<Option<Self>, Trouble> {
        Ok(Self::open(environment).ok())
    }

    fn gate(&self) -> Option<&Gate> {
        None
    }

    /// The machine's other processes cannot be told from the steps'.
    async fn strays(&mut self) -> Result<BTreeSet<String>, Trouble> {
        Ok(BTreeSet::new())
    }

    /// Whoever started this container watches its limits.
    async fn rule_out_trouble(&mut self, _: Exit) -> Result<(), Trouble> {
        Ok(())
    }
}

impl Drop for LocalShell {
    fn drop(&mut self) {
        std::process::Command::new("bash")
            .args(["-c", include_str!("scripts/end-processes.sh"), "bash"])
            .args([self.group.to_string(), format!("{MARK}={}", self.token)])
            .env_remove("BASH_ENV")
            .stderr(Stdio::null())
            .status()
            .ok();
    }
}
