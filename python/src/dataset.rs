//! The library's evaluator and episodes, with a job for each call.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use breakme::{Answer, Error, Evaluator, Filter, Prompt, Result};
use pyo3::prelude::*;
use serde::Serialize;
use tokio::sync::Mutex;

use crate::from_json;
use crate::job::{Job, Jobs, keep_if_forked};

fn opened(evaluator: &OnceLock<Evaluator>) -> Result<&Evaluator> {
    evaluator
        .get()
        .ok_or_else(|| Error::Input("the dataset is not open".to_owned()))
}

#[pyclass(frozen)]
#[derive(Default)]
pub(crate) struct Dataset {
    evaluator: Arc<OnceLock<Evaluator>>,
    jobs: Jobs,
}

impl Dataset {
    fn start<T: Serialize>(
        &self,
        jobs: &Jobs,
        work: impl AsyncFnOnce(&Evaluator) -> Result<T> + Send + 'static,
    ) -> PyResult<Job> {
        let evaluator = Arc::clone(&self.evaluator);
        jobs.start("dataset", async move || work(opened(&evaluator)?).await)
    }
}

impl Drop for Dataset {
    fn drop(&mut self) {
        keep_if_forked(&self.evaluator);
    }
}

#[pymethods]
impl Dataset {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn open(&self, folder: PathBuf, jobs: Option<NonZeroUsize>) -> PyResult<Job> {
        let evaluator = Arc::clone(&self.evaluator);
        self.jobs.start("dataset", async move || {
            evaluator.set(Evaluator::open(folder, jobs)?).ok();
            Ok(())
        })
    }

    fn tasks(&self, filter: &str) -> PyResult<Job> {
        let filter: Filter = from_json(filter)?;
        self.start(&self.jobs, async move |evaluator| evaluator.tasks(&filter))
    }

    fn fresh_task(&self, level: usize, seed: u64, index: u64) -> PyResult<Job> {
        self.start(&self.jobs, async move |evaluator| {
            evaluator.fresh_task(level, seed, index).await
        })
    }

    fn prompt(&self, id: String, turns: Option<u32>) -> PyResult<Job> {
        let prompt = match turns {
            None => Prompt::Statement,
            Some(0 | 1) => Prompt::ZeroShot,
            Some(turns) => Prompt::Shell { turns },
        };
        self.start(&self.jobs, async move |evaluator| {
            evaluator.prompt(&id, prompt).await
        })
    }

    fn grade(&self, id: String, text: String, is_prediction: bool) -> PyResult<Job> {
        self.start(&self.jobs, async move |evaluator| {
            let answer = if is_prediction {
                Answer::Prediction(&text)
            } else {
                Answer::Reply(&text)
            };
            evaluator.grade(&id, answer).await
        })
    }

    /// It has no container yet.
    fn episode(&self, id: String) -> Episode {
        Episode {
            id,
            evaluator: Arc::clone(&self.evaluator),
            inner: Arc::default(),
            jobs: self.jobs.part(),
        }
    }

    fn close(&self) -> PyResult<Job> {
        let jobs = self.jobs.clone();
        jobs.cancel();
        self.start(&Jobs::default(), async move |evaluator| {
            jobs.stopped().await;
            evaluator.close().await
        })
    }
}

#[pyclass(frozen)]
pub(crate) struct Episode {
    id: String,
    evaluator: Arc<OnceLock<Evaluator>>,
    inner: Arc<Mutex<Option<breakme::Episode>>>,
    jobs: Jobs,
}

impl Episode {
    /// Starts the container first, if it has none.
    fn with_shell<T: Serialize>(
        &self,
        work: impl AsyncFnOnce(&mut breakme::Episode) -> Result<T> + Send + 'static,
    ) -> PyResult<Job> {
        let (id, evaluator, inner) = (
            self.id.clone(),
            Arc::clone(&self.evaluator),
            Arc::clone(&self.inner),
        );
        self.jobs.start("episode", async move || {
            let mut inner = inner.lock().await;
            match &mut *inner {
                Some(episode) => work(episode).await,
                None => work(inner.insert(opened(&evaluator)?.episode(&id).await?)).await,
            }
        })
    }
}

impl Drop for Episode {
    fn drop(&mut self) {
        keep_if_forked(&self.evaluator);
        keep_if_forked(&self.inner);
    }
}

#[pymethods]
impl Episode {
    fn start(&self) -> PyResult<Job> {
        self.with_shell(async |_| Ok(()))
    }

    fn run(&self, command: String, seconds: f64) -> PyResult<Job> {
        let time = Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
        self.with_shell(async move |episode| episode.run(&command, time).await)
    }

    fn close(&self) -> PyResult<Job> {
        let inner = Arc::clone(&self.inner);
        self.jobs.cancel();
        Jobs::default().start("episode", async move || {
            if let Some(mut episode) = inner.lock().await.take() {
                episode.close().await;
            }
            Ok(())
        })
    }
}
