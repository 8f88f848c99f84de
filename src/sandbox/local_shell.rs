//! A shell as a process of this machine, for a verifier that is itself in a container.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::process::Stdio;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::time::{Duration, Instant};

use super::gate::Gate;
use super::{Exit, Limit, Log, Process, Shell, Trouble, shell};

/// How long the last output of a shell that has ended may take.
const LAST_OUTPUT: Duration = Duration::from_millis(100);

/// A process may start another just as it is killed.
const MOST_KILLS: usize = 100;

/// All that it started ends when it is dropped.
pub(crate) struct LocalShell {
    child: Child,
    /// The processes that were there before the first shell.
    earlier: BTreeSet<u32>,
    /// Its own process, and those of the shells that it was opened from.
    shells: Vec<u32>,
    input: ChildStdin,
    output: ChildStdout,
    token: String,
    log: Log,
}

fn broken(cause: std::io::Error) -> Trouble {
    Trouble::Engine(format!("the verifier's shell: {cause}"))
}

fn all_processes() -> Vec<Process> {
    let read = |entry: std::fs::DirEntry| {
        entry.file_name().to_str()?.parse::<u32>().ok()?;
        let stat = std::fs::read(entry.path().join("stat")).ok()?;
        Process::parse(&String::from_utf8_lossy(&stat))
    };
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    Vec::from_iter(entries.filter_map(read))
}

impl LocalShell {
    /// The shells with all that descends from them. A daemon has passed to the init process, and
    /// keeps no other sign of where it came from.
    fn processes(&self) -> Vec<Process> {
        let mut others = all_processes();
        others.retain(|process| !self.earlier.contains(&process.id));
        let mut own = Vec::from_iter(others.extract_if(.., |process| {
            process.parent == 1 || self.shells.contains(&process.id)
        }));
        let mut at = 0;
        while let Some(parent) = own.get(at).map(|process| process.id) {
            own.extend(others.extract_if(.., |process| process.parent == parent));
            at += 1;
        }
        own
    }

    pub fn open(environment: &BTreeMap<String, String>) -> Result<Self, Trouble> {
        let token = shell::new_token();
        fs_err::create_dir_all("/run/breakme").map_err(broken)?;
        let earlier = BTreeSet::from_iter(all_processes().iter().map(|process| process.id));
        let mut child = Command::new("bash")
            .args(["-c", shell::SCRIPT, "bash", &token])
            .envs(environment)
            .current_dir("/")
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(broken)?;
        Ok(Self {
            earlier,
            shells: Vec::from_iter(child.id()),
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
        Ok(Self::open(environment).ok().map(|mut other| {
            other.earlier.clone_from(&self.earlier);
            other.shells.extend(&self.shells);
            other
        }))
    }

    fn gate(&self) -> Option<&Gate> {
        None
    }

    async fn strays(&mut self) -> Result<Vec<Process>, Trouble> {
        let mut processes = self.processes();
        processes.retain(|process| !self.shells.contains(&process.id));
        Ok(processes)
    }

    async fn discard_output(&mut self) -> Infallible {
        tokio::io::copy(&mut self.output, &mut tokio::io::sink())
            .await
            .ok();
        std::future::pending().await
    }

    /// Whoever started this container watches its limits.
    async fn rule_out_trouble(&mut self, _: Exit) -> Result<(), Trouble> {
        Ok(())
    }
}

impl Drop for LocalShell {
    fn drop(&mut self) {
        for _ in 0..MOST_KILLS {
            let processes = self.processes();
            if processes.is_empty() {
                break;
            }
            std::process::Command::new("/bin/sh")
                .args(["-c", "kill -KILL \"$@\"", "sh"])
                .args(processes.iter().map(|process| process.id.to_string()))
                .stderr(Stdio::null())
                .status()
                .ok();
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}
