"""The `bash` tool. `verifiers` starts this module as a server for each rollout."""

import verifiers.v1 as vf

import breakme
from breakme_taskset.records import BreakmeData, BreakmeState

# Below the time that `verifiers` gives a tool.
COMMAND_SECONDS = 540


class Shell(vf.Toolset[vf.ToolsetConfig, BreakmeState]):
    TOOL_PREFIX = None
    episode: breakme.Episode

    async def setup_task(self, task: BreakmeData) -> None:
        self.episode = breakme.Dataset(task.dataset).aepisode(task.id)

    @vf.tool
    async def bash(self, command: str) -> str:
        """Runs a command in a shell that keeps its state, and gives its exit code and output."""
        try:
            return (await self.episode.arun(command, COMMAND_SECONDS)).observation
        except breakme.Error as error:
            # Raised here, it would only be shown to the model, whose answer would then count.
            self.state.trouble = str(error)
            return "The shell has failed."


if __name__ == "__main__":
    Shell.run()
