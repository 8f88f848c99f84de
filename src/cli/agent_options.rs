//! The flags that say which agent attempts instances, and within which limits.

use clap::Args;

use super::ModelOptions;
use crate::Result;
use crate::evaluate::agent::{Agent, AttemptLimits, Hint, ModelAgent, ModelNeed};
use crate::model::{Model, Tools};

#[derive(Args, Debug)]
pub(super) struct AgentOptions {
    /// oracle, unchanged, flag-all, readme-blind; a shortcut: lookup, sibling-diff, published-diff, missing-name, first-failure; zero-shot, shell, aider, claude-code, codex, mini-swe-agent, openhands, swe-agent, or an agent file
    #[arg(long, value_name = "NAME")]
    agent: String,
    /// Have `shell` give its commands in fences, for a model without tool calls
    #[arg(long)]
    no_tool_calls: bool,
    #[command(flatten)]
    attempt_limits: AttemptLimits,
}

impl AgentOptions {
    /// `connect` is not called for a baseline.
    pub async fn agent(
        &self,
        model: &ModelOptions,
        connect: impl FnOnce(ModelNeed) -> Result<Option<Model>>,
    ) -> Result<Agent> {
        self.attempt_limits.require_room_for_budget()?;
        self.other(
            &self.agent,
            (self.attempt_limits, Hint::Nothing),
            model,
            connect,
        )
        .await
    }

    /// Another agent than `--agent`, with limits of its own.
    pub async fn other(
        &self,
        name: &str,
        (attempt_limits, hint): (AttemptLimits, Hint),
        model: &ModelOptions,
        connect: impl FnOnce(ModelNeed) -> Result<Option<Model>>,
    ) -> Result<Agent> {
        let tools = if self.no_tool_calls {
            Tools::None
        } else {
            Tools::Shell
        };
        let equip = |method| {
            Ok(ModelAgent {
                method,
                prompts: model.prompts()?,
                attempt_limits,
                hint,
            })
        };
        Agent::named(name, tools, connect, equip).await
    }
}
