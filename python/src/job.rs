//! Work on a thread of its own, which tells of its end through a pipe.
//!
//! Python waits on that pipe as on any other: without the GIL, open to Ctrl-C, or in an event loop.
//! No thread of ours ever calls Python, so none can be caught in it when the interpreter ends.

use std::io::{PipeReader, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock, OnceLock};

use breakme::{Error, Result};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use serde::Serialize;
use serde_json::json;
use tokio::runtime::Runtime;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// As a main thread has.
const STACK_BYTES: usize = 8 << 20;

static RUNTIME: LazyLock<std::io::Result<Runtime>> = LazyLock::new(Runtime::new);
/// The one that has the runtime's threads.
static PROCESS: LazyLock<u32> = LazyLock::new(std::process::id);

fn is_forked() -> bool {
    *PROCESS != std::process::id()
}

/// For a `drop`. In a forked child, dropping a connection would end it for the parent too.
pub(crate) fn keep_if_forked<T>(value: &Arc<T>) {
    if is_forked() {
        std::mem::forget(Arc::clone(value));
    }
}

fn runtime() -> PyResult<&'static Runtime> {
    if is_forked() {
        return Err(PyRuntimeError::new_err(
            "breakme was in use before this process was forked; start workers with `spawn` or `forkserver`",
        ));
    }
    RUNTIME
        .as_ref()
        .map_err(|cause| PyRuntimeError::new_err(cause.to_string()))
}

fn to_json<T: Serialize>(result: Result<T>) -> String {
    match result {
        Ok(value) => json!({"value": value}),
        Err(error) => json!({"code": error.exit_code(), "message": error.to_string()}),
    }
    .to_string()
}

/// Jobs that can be ended together.
#[derive(Clone, Default)]
pub(crate) struct Jobs {
    ending: CancellationToken,
    running: TaskTracker,
}

impl Jobs {
    /// Jobs that also end with these.
    pub fn part(&self) -> Self {
        Self {
            ending: self.ending.child_token(),
            running: self.running.clone(),
        }
    }

    pub fn cancel(&self) {
        self.ending.cancel();
    }

    /// Waits until all have stopped, those of its parts too.
    pub async fn stopped(&self) {
        self.running.close();
        self.running.wait().await;
    }

    /// `what` is the thing that is closed if the jobs have been cancelled.
    pub fn start<T: Serialize>(
        &self,
        what: &'static str,
        work: impl AsyncFnOnce() -> Result<T> + Send + 'static,
    ) -> PyResult<Job> {
        let (runtime, (done, mut signal)) = (runtime()?, std::io::pipe()?);
        let job = Job {
            done: Arc::new(done),
            outcome: Arc::default(),
            ending: self.ending.child_token(),
        };
        let (outcome, ending, running) = (
            Arc::clone(&job.outcome),
            job.ending.clone(),
            self.running.token(),
        );
        // Writing to a pipe that nobody holds would raise a signal.
        let reader = Arc::clone(&job.done);
        std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn(move || {
                let run = || {
                    runtime
                        .block_on(ending.run_until_cancelled(Box::pin(async move { work().await })))
                };
                let result = match catch_unwind(AssertUnwindSafe(run)) {
                    Ok(Some(result)) => result,
                    Ok(None) => Err(Error::Input(format!("the {what} is closed; open another"))),
                    Err(_) => Err(Error::Infrastructure(
                        "breakme has a bug; standard error says where".to_owned(),
                    )),
                };
                outcome.set(to_json(result)).ok();
                drop(running);
                signal.write_all(b".").ok();
                drop(reader);
            })?;
        Ok(job)
    }
}

#[pyclass(frozen)]
pub(crate) struct Job {
    done: Arc<PipeReader>,
    outcome: Arc<OnceLock<String>>,
    ending: CancellationToken,
}

#[pymethods]
impl Job {
    /// Becomes readable when the job has ended.
    fn fileno(&self) -> RawFd {
        self.done.as_raw_fd()
    }

    /// JSON with its `value`, or with an error's `code` and `message`. `None` while it runs.
    fn outcome(&self) -> Option<&str> {
        self.outcome.get().map(String::as_str)
    }

    fn cancel(&self) {
        self.ending.cancel();
    }
}
