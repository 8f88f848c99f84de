//! The sandbox, connected on first use: many commands need it only if the cache falls short.

use std::collections::BTreeSet;
use std::sync::Arc;

use tokio::sync::OnceCell;

use super::{Mode, ProcessFolder, Recordings, Sandbox, Settings};
use crate::Result;
use crate::storage::cache::{Cache, CachePart};

/// Its clones share one sandbox.
#[derive(Clone)]
pub(crate) struct Engine {
    cache: Cache,
    settings: Settings,
    sandbox: Arc<OnceCell<Arc<Sandbox>>>,
}

impl Engine {
    pub fn new(cache: Cache, settings: Settings) -> Self {
        Self {
            cache,
            settings,
            sandbox: Arc::default(),
        }
    }

    pub fn cache(&self) -> &Cache {
        &self.cache
    }

    /// More than there are jobs, because a recipe's own proof is one run at a time, and few
    /// enough that their snapshots are still in the cache when they are needed.
    pub fn projects_at_once(&self) -> usize {
        2 * self.settings.jobs
    }

    pub fn allowed_hosts(&self) -> &BTreeSet<String> {
        &self.settings.allowed_hosts
    }

    /// How many runs go at once.
    pub fn jobs(&self) -> usize {
        self.settings.jobs
    }

    pub fn is_frozen(&self) -> bool {
        self.settings.gate == Mode::Frozen
    }

    pub fn recordings(&self) -> Recordings {
        Recordings::new(&self.cache, self.settings.bundle.clone())
    }

    pub async fn sandbox(&self) -> Result<&Arc<Sandbox>> {
        self.sandbox
            .get_or_try_init(|| async {
                Sandbox::connect(self.cache.clone(), self.settings.clone())
                    .await
                    .map(Arc::new)
            })
            .await
    }

    /// A command tries each image once. This is for a caller that outlasts an outage.
    pub async fn forget_failed_images(&self) {
        if let Some(sandbox) = self.sandbox.get() {
            sandbox
                .images
                .lock()
                .await
                .retain(|_, image| image.get().is_none_or(Result::is_ok));
        }
    }

    /// Removes this process's containers, and those of a dead one even if there was no work left for the engine.
    pub async fn close(&self) -> Result<()> {
        let has_leftovers =
            || !ProcessFolder::abandoned(&self.cache.part(CachePart::Processes)).is_empty();
        if !self.sandbox.initialized() && has_leftovers() {
            self.sandbox().await.ok();
        }
        match self.sandbox.get() {
            Some(sandbox) => sandbox.close().await,
            None => Ok(()),
        }
    }
}
