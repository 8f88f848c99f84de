"""A shell in a task's workspace."""

from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Any, Protocol, Self

from breakme import _native
from breakme._calls import valid_text, wait, wait_async
from breakme._errors import InputError
from breakme._grade import Answer, Grade

COMMAND_SECONDS = 600.0


class Grader(Protocol):
    def grade(self, id: str, answer: Answer) -> Grade: ...
    async def agrade(self, id: str, answer: Answer) -> Grade: ...


@dataclass(frozen=True)
class CommandResult:
    """What came of a command."""

    exit_code: int
    """124 if its time ran out, and 137 once the episode has gone past a limit of its recipe."""
    output: str
    """Standard output and error together, up to the last MiB."""
    observation: str = field(repr=False)
    """Both, shortened, as `breakme run` tells them to a model."""


class Episode:
    """One lasting shell in a container of its own. `Dataset.episode` and `Dataset.aepisode` give one."""

    def __init__(self, native: _native.Episode, id: str, dataset: Grader) -> None:
        self.id = id
        self._native = native
        self._dataset = dataset

    def _start(self, command: str, timeout: float) -> _native.Job:
        if not timeout > 0:
            raise InputError(f"timeout is {timeout}; give more than 0 seconds")
        return self._native.run(valid_text(command), timeout)

    def run(self, command: str, timeout: float = COMMAND_SECONDS) -> CommandResult:
        """After a command that outlasts `timeout` seconds, ends the shell or is interrupted, the next gets a new shell."""
        return CommandResult(**wait(self._start(command, timeout)))

    async def arun(self, command: str, timeout: float = COMMAND_SECONDS) -> CommandResult:
        return CommandResult(**await wait_async(self._start(command, timeout)))

    def submit(self, answer: Answer) -> Grade:
        """Grades the answer in fresh containers. Nothing that was done in this one counts."""
        return self._dataset.grade(self.id, answer)

    async def asubmit(self, answer: Answer) -> Grade:
        return await self._dataset.agrade(self.id, answer)

    def close(self) -> None:
        """Removes the container."""
        wait(self._native.close())

    async def aclose(self) -> None:
        await wait_async(self._native.close())

    def __enter__(self) -> Self:
        wait(self._native.start())
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        await wait_async(self._native.start())
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    def __repr__(self) -> str:
        return f"Episode({self.id!r})"
