//! Agents, and the runs that record their attempts.

mod baseline;
mod conduct;
mod external;
mod file;
mod merge;
mod record;
mod result;
mod runner;
mod shell;
mod task;
mod thinker;
mod zero_shot;

pub(crate) use baseline::Baseline;
use clap::ValueEnum;
pub(crate) use conduct::Allowance;
pub(crate) use file::AgentFile;
pub(crate) use merge::merge;
pub(crate) use record::{
    Manifest as RunManifest, discard, is_run, mark_outages, read_run, trajectories, trajectory_of,
};
pub(crate) use runner::{Plan, run};
pub(crate) use task::{statement, task_statement};
pub(crate) use thinker::{Method, Thinker};

use crate::model::{Model, Tools};
use crate::{Error, Result};

pub(crate) enum Agent {
    Baseline(Baseline),
    Thinker(Box<Thinker>),
}

impl Agent {
    /// `name` is a built-in agent's, a shipped file's, or a file's path. `equip` is called if it needs a model.
    pub fn named(
        name: &str,
        tools: Tools,
        equip: impl FnOnce(Method) -> Result<Thinker>,
    ) -> Result<Self> {
        if let Ok(baseline) = Baseline::from_str(name, true) {
            return Ok(Self::Baseline(baseline));
        }
        let method = match name {
            "zero-shot" => Method::ZeroShot,
            "shell" => Method::Shell(tools),
            _ => Method::External(AgentFile::find(name)?.ok_or_else(|| {
                let baselines = Baseline::value_variants().iter().map(Baseline::to_string);
                let names = Vec::from_iter(
                    baselines
                        .chain(["zero-shot", "shell"].map(str::to_owned))
                        .chain(AgentFile::shipped()),
                );
                Error::Input(format!(
                    "there is no agent or agent file `{name}`; the built-in ones are {}",
                    names.join(", ")
                ))
            })?),
        };
        Ok(Self::Thinker(Box::new(equip(method)?)))
    }

    pub fn name(&self) -> String {
        match self {
            Self::Baseline(baseline) => baseline.to_string(),
            Self::Thinker(thinker) => thinker.name().to_owned(),
        }
    }

    pub fn model(&self) -> Option<&Model> {
        match self {
            Self::Baseline(_) => None,
            Self::Thinker(thinker) => Some(&thinker.model),
        }
    }
}
