//! Agents, and the runs that record their attempts.

mod attempt_state;
mod baseline;
mod brought;
mod external;
mod file;
mod merge;
mod model_agent;
mod record;
mod result;
mod runner;
mod shell;
mod task;
mod zero_shot;

pub(crate) use attempt_state::AttemptLimits;
pub(crate) use baseline::{Baseline, oracle};
use clap::ValueEnum;
pub(crate) use file::{AgentFile, ModelNeed};
pub(crate) use merge::merge;
pub(crate) use model_agent::{Hint, Method, ModelAgent};
pub(crate) use record::{
    Manifest as RunManifest, discard, is_run, mark_outages, read_run, trajectories, trajectory_of,
};
pub(crate) use runner::{Plan, run};
pub(crate) use shell::told;
pub(crate) use task::{statement, task_statement};

use std::sync::Arc;

use serde_json::Value;

use crate::model::{Model, Tools};
use crate::{Error, Result};

pub(crate) enum Agent {
    Baseline(Baseline),
    ModelAgent(Box<ModelAgent>),
}

fn unknown(name: &str) -> Error {
    let baselines = Baseline::value_variants().iter().map(Baseline::to_string);
    let own = baselines.chain(["zero-shot", "shell"].map(str::to_owned));
    Error::Input(format!(
        "there is no agent or agent file `{name}`; the built-in ones are {}",
        Vec::from_iter(own.chain(AgentFile::shipped())).join(", ")
    ))
}

impl Agent {
    /// `name` is a built-in agent's, a shipped file's, or a file's path. Unless it is a baseline's,
    /// `connect` gives the model, if there is to be one, and `equip` the rest.
    pub async fn named(
        name: &str,
        tools: Tools,
        connect: impl FnOnce(ModelNeed) -> Result<Option<Model>>,
        equip: impl FnOnce(Method) -> Result<ModelAgent>,
    ) -> Result<Self> {
        if let Ok(baseline) = Baseline::from_str(name, true) {
            return Ok(Self::Baseline(baseline));
        }
        let needed = |model: Option<Model>| {
            model
                .map(Arc::new)
                .ok_or_else(|| Error::Input(format!("{name} needs a model")))
        };
        let method = match name {
            "zero-shot" => Method::ZeroShot(needed(connect(ModelNeed::Any)?)?),
            "shell" => Method::Shell(needed(connect(ModelNeed::Any)?)?, tools),
            _ => {
                let file = AgentFile::find(name).await?.ok_or_else(|| unknown(name))?;
                Method::External(connect(file.model)?.map(Arc::new), Box::new(file))
            }
        };
        Ok(Self::ModelAgent(Box::new(equip(method)?)))
    }

    pub fn name(&self) -> String {
        match self {
            Self::Baseline(baseline) => baseline.to_string(),
            Self::ModelAgent(model_agent) => model_agent.name().to_owned(),
        }
    }

    /// All that decides how it works, as a run records it.
    pub fn settings(&self) -> Value {
        match self {
            Self::Baseline(_) => Value::Null,
            Self::ModelAgent(model_agent) => model_agent.settings(),
        }
    }

    /// As scores name it.
    pub fn display_name(&self) -> String {
        record::display_name(&self.name(), &self.settings())
    }

    pub fn model(&self) -> Option<&Model> {
        match self {
            Self::Baseline(_) => None,
            Self::ModelAgent(model_agent) => model_agent.model().map(Arc::as_ref),
        }
    }
}
