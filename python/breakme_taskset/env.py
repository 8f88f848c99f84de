"""The defaults of a run. Those of `verifiers` would give the model a second shell, in a cloud sandbox."""

import verifiers.v1 as vf
from verifiers.v1.harnesses.null import NullHarness


class BreakmeHarness(NullHarness):
    """A chat loop that has only the task's tool."""


class BreakmeEnvConfig(vf.EnvConfig):
    agent: vf.AgentConfig = vf.AgentConfig(runtime=vf.SubprocessConfig())


class BreakmeEnv(vf.Env[BreakmeEnvConfig]):
    async def run(self, task: vf.Task[vf.TaskData], agents: vf.Agents) -> None:
        await agents.agent.run(task)
