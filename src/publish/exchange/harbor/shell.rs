//! The sandbox's shell session, as a process of the container that the verifier is in.

use std::collections::BTreeMap;
use std::process::Stdio;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::time::{Duration, Instant};

use crate::sandbox::{Exit, Limit, Log, Trouble};

/// Marks the processes that a shell started.
const MARK: &str = "BREAKME_SHELL";
/// How long the last output of a shell that has ended may take.
const LAST_WORDS: Duration = Duration::from_millis(100);

/// All that it started ends when it is dropped.
pub(super) struct Shell {
    child: Child,
    group: u32,
    input: ChildStdin,
    output: ChildStdout,
    token: String,
    /// The output of the latest command.
    pub log: Log,
}

fn broken(cause: std::io::Error) -> Trouble {
    Trouble::Engine(format!("the verifier's shell: {cause}"))
}

impl Shell {
    pub fn open(environment: &BTreeMap<String, String>) -> Result<Self, Trouble> {
        let token = format!("{:032x}", rand::random::<u128>());
        let session = include_str!("../../../sandbox/scripts/session.sh");
        let mut child = Command::new("bash")
            .args(["-c", session, "bash", &token])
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

    pub async fn run(&mut self, command: &str, deadline: Instant) -> Result<Exit, Trouble> {
        self.log = Log::default();
        let ending = tokio::time::timeout_at(deadline, self.exchange(command)).await;
        ending
            .map_err(|_| Trouble::Limit(Limit::Time))?
            .map_err(broken)
    }

    async fn exchange(&mut self, command: &str) -> std::io::Result<Exit> {
        let request = format!(" {}\0", command.replace('\0', ""));
        // A shell that has ended takes nothing, which shows below.
        self.input.write_all(request.as_bytes()).await.ok();
        let (marker, mut chunk) = (format!("\0{}", self.token), vec![0; 1 << 16]);
        loop {
            // A service may hold the pipe open after the shell has ended.
            let ended = async {
                self.child.wait().await.ok();
                tokio::time::sleep(LAST_WORDS).await;
            };
            let length = tokio::select! {
                length = self.output.read(&mut chunk) => length?,
                () = ended => 0,
            };
            self.log.push(&chunk[..length]);
            if let Some(code) = self.log.cut_at(marker.as_bytes(), 3, length) {
                let code = String::from_utf8_lossy(&code).trim().parse();
                return Ok(Exit::Returned(code.unwrap_or(i32::MAX)));
            }
            if length == 0 || self.child.try_wait()?.is_some() && length < chunk.len() {
                let code = self.child.wait().await?.code();
                return Ok(Exit::ShellExited(code.unwrap_or(i32::MAX)));
            }
        }
    }
}

impl Drop for Shell {
    fn drop(&mut self) {
        std::process::Command::new("bash")
            .args(["-c", include_str!("end-processes.sh"), "bash"])
            .args([self.group.to_string(), format!("{MARK}={}", self.token)])
            .env_remove("BASH_ENV")
            .stderr(Stdio::null())
            .status()
            .ok();
    }
}
