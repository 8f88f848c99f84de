"""The tasks, and their reward."""

import logging
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import verifiers.v1 as vf
from pydantic import PositiveInt

import breakme
from breakme._dataset import shared
from breakme._grade import headline
from breakme_taskset.records import BreakmeData, BreakmeState
from breakme_taskset.shell import Shell

PAUSE_SECONDS = (2, 20, 120)

# `verifiers` knows a hook's argument only by the bare class.
if TYPE_CHECKING:
    Trace = vf.Trace[BreakmeData, BreakmeState]
else:
    Trace = vf.Trace


class BreakmeTaskConfig(vf.TaskConfig):
    turns: PositiveInt = 50
    """The model's replies. With one there is no shell."""


class BreakmeConfig(vf.TasksetConfig):
    dataset: Path = Path("datasets/hard")
    """The dataset's folder."""
    split: Literal["dev", "test"] = "dev"
    """The test split is for evaluation only."""
    level: PositiveInt | None = None
    """Faults in each task: any by default, and 2 if endless."""
    endless: bool = False
    """Draw fresh tasks from the pools of the dev split, and prove each."""
    seed: int = 0
    """Of those draws."""
    task: BreakmeTaskConfig = BreakmeTaskConfig()


class BreakmeTask(vf.Task[BreakmeData, BreakmeState, BreakmeTaskConfig]):
    @classmethod
    def toolsets(cls, config: BreakmeTaskConfig) -> list[vf.Toolset[Any, Any]]:
        return [Shell(vf.ToolsetConfig())] if config.turns > 1 else []

    async def setup(self, trace: Trace, runtime: vf.Runtime) -> None:  # type: ignore[override]  # It has our state.
        # The tool's server runs in another folder.
        if cache := os.environ.get("BREAKME_CACHE"):
            os.environ["BREAKME_CACHE"] = os.path.abspath(cache)
        # The image and the project are made ready here, once, and not on the first command's time.
        if self.config.turns > 1:
            async with shared(self.data.dataset).aepisode(self.data.id):
                pass

    @vf.stop
    async def out_of_turns(self, trace: Trace) -> bool:
        return bool(trace.num_turns >= self.config.turns)

    @vf.stop
    async def shell_failed(self, trace: Trace) -> bool:
        return trace.state.trouble is not None

    @vf.reward
    async def reward(self, trace: Trace) -> float:
        if trace.state.trouble is not None:
            raise breakme.InfrastructureError(trace.state.trouble)
        grade = await shared(self.data.dataset).agrade(self.data.id, trace.last_reply)
        trace.record_metrics({name: value for name, value in headline(grade.metrics).items() if name != "reward"})
        return grade.reward


def _outlasting_trouble(tasks: breakme.FreshTasks) -> Iterator[breakme.Task]:
    """An exception would end the task set, and with it the training."""
    pauses = iter(PAUSE_SECONDS)
    while True:
        try:
            task = next(tasks)
        except breakme.InfrastructureError as error:
            if (pause := next(pauses, None)) is None:
                raise
            logging.getLogger(__name__).warning("%s; trying again in %d s", error, pause)
            time.sleep(pause)
        else:
            pauses = iter(PAUSE_SECONDS)
            yield task


class BreakmeTaskset(vf.Taskset[BreakmeTask, BreakmeConfig]):  # type: ignore[type-var]  # Its bound allows no state.
    def __init__(self, config: BreakmeConfig) -> None:
        super().__init__(config)
        if config.endless and config.split != "dev":
            raise breakme.InputError("endless tasks never come from the test split; leave out `split`")
        self.INFINITE = config.endless

    def load(self) -> Iterator[BreakmeTask]:
        config, data = self.config, shared(self.config.dataset)
        if config.endless:
            tasks = _outlasting_trouble(data.fresh_tasks(level=config.level or 2, seed=config.seed))
        else:
            tasks = iter(data.tasks(split=config.split, level=config.level))
        for task in tasks:
            prompt = data.prompt(task.id, turns=config.task.turns)
            fields = {"id": task.id, "prompt": prompt, "dataset": str(data.folder), "repo": task.repo, "level": task.level}
            yield BreakmeTask(BreakmeData.model_validate(fields), config.task)
