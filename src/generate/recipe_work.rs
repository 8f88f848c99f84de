//! What all work on one recipe shares.

use std::sync::Arc;

use tokio::sync::OnceCell;

use super::inject::Custom;
use super::model_injector::ModelInjector;
use crate::benchmark::Parameters;
use crate::execute::{Conditions, Executor, RecipeFlaw};
use crate::progress::Task;
use crate::project::recipe::Project;
use crate::sandbox::{Engine, Image, Sandbox};
use crate::{Error, Result};

const PROBE_SECONDS: u32 = 60;

pub(super) struct RecipeWork<'a> {
    /// As it is published.
    pub project: &'a Project,
    pub parameters: &'a Parameters,
    pub custom: &'a Custom,
    pub model: Option<&'a ModelInjector>,
    pub engine: &'a Engine,
    pub task: &'a Task,
    pub conditions: &'a Conditions,
    pub sandbox: &'a Arc<Sandbox>,
    pub image: Image,
    pub tools: OnceCell<String>,
}

impl RecipeWork<'_> {
    pub fn executor(&self, project: &Project) -> Executor {
        Executor::new(self.sandbox, project, self.image.clone(), self.conditions)
    }

    /// The versions of the image's tools, for a model.
    pub async fn tools(&self) -> Result<&str> {
        let probe = async || {
            let executor = self.executor(self.project);
            let episode = executor.open_for_trial().await;
            let mut episode =
                episode.map_err(|run| RecipeFlaw::DoesNotPass(*run).into_error(self.project))?;
            let (_, output) = episode
                .probe(include_str!("tools.sh"), PROBE_SECONDS)
                .await?;
            Ok::<_, Error>(output.trim().to_owned())
        };
        Ok(self.tools.get_or_try_init(probe).await?)
    }
}
