"""A dataset and its tasks."""

import json
import os
import weakref
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from breakme import _native
from breakme._calls import wait, wait_async
from breakme._episode import Episode
from breakme._errors import InputError
from breakme._grade import Answer, Grade, text_of

# After so many draws in a row that were served before, the pools count as used up.
MOST_REPEATS = 20


@dataclass(frozen=True)
class Task:
    """An instance, without its answer."""

    id: str
    repo: str
    split: str
    level: int
    """How many faults it has. An agent is not told."""
    _dataset: "Dataset" = field(repr=False, compare=False)

    @property
    def statement(self) -> str:
        """What to do, how to answer, and the documents. It fetches the project's source on first use."""
        return self._dataset.prompt(self.id)


def _require_at_least(least: int, **numbers: int | None) -> None:
    for name, number in numbers.items():
        if number is not None and number < least:
            raise InputError(f"{name} is {number}; give {least} or more")


def _close(native: _native.Dataset, process: int) -> None:
    # A forked child has no say over its parent's containers.
    if os.getpid() == process:
        wait(native.close())


class Dataset:
    """A dataset's folder. Any number of threads and tasks may share one.

    `jobs` scripts and fixes run at once, by default one for each core. Its containers are removed
    when it is closed or dropped, or the interpreter ends.
    """

    def __init__(self, folder: str | os.PathLike[str], *, jobs: int | None = None) -> None:
        _require_at_least(1, jobs=jobs)
        self.folder = Path(folder).absolute()
        self._jobs = jobs
        self._native = _native.Dataset()
        wait(self._native.open(self.folder, jobs))
        self._close = weakref.finalize(self, _close, self._native, os.getpid())

    def tasks(
        self, *, subset: str | None = None, split: str | None = None, repo: str | None = None, level: int | None = None
    ) -> list[Task]:
        """As the command's flags of these names choose them. Clean controls come only with `level=0`."""
        _require_at_least(0, level=level)
        chosen = json.dumps({"subset": subset, "split": split, "repo": repo, "level": level})
        return [Task(**fields, _dataset=self) for fields in wait(self._native.tasks(chosen))]

    def _draw(self, level: int, seed: int, index: int) -> _native.Job:
        _require_at_least(1, level=level)
        _require_at_least(0, seed=seed, index=index)
        return self._native.fresh_task(level, seed, index)

    def fresh_task(self, *, level: int = 2, seed: int = 0, index: int = 0) -> Task:
        """Draws a task from the pools of the dev split, and proves it. The same arguments give the same task."""
        return Task(**wait(self._draw(level, seed, index)), _dataset=self)

    async def afresh_task(self, *, level: int = 2, seed: int = 0, index: int = 0) -> Task:
        return Task(**await wait_async(self._draw(level, seed, index)), _dataset=self)

    def fresh_tasks(self, *, level: int = 2, seed: int = 0) -> "FreshTasks":
        """`fresh_task` for each index, without end, for `for` or `async for`."""
        return FreshTasks(self, level, seed)

    def _prompt(self, id: str, turns: int | None) -> _native.Job:
        _require_at_least(1, turns=turns)
        return self._native.prompt(id, turns)

    def prompt(self, id: str, *, turns: int | None = None) -> str:
        """The task's statement; or what `breakme run` gives `zero-shot` (1 turn) or `shell` (more, with a `bash` tool)."""
        return str(wait(self._prompt(id, turns)))

    async def aprompt(self, id: str, *, turns: int | None = None) -> str:
        return str(await wait_async(self._prompt(id, turns)))

    def grade(self, id: str, answer: Answer) -> Grade:
        """Runs the answer's script and fixes in fresh containers. Trouble is an exception, and never a low grade."""
        return Grade(**wait(self._native.grade(id, *text_of(answer))))

    async def agrade(self, id: str, answer: Answer) -> Grade:
        return Grade(**await wait_async(self._native.grade(id, *text_of(answer))))

    def episode(self, id: str) -> Episode:
        """Starts a shell in the task's workspace."""
        return self.aepisode(id).__enter__()

    def aepisode(self, id: str) -> Episode:
        """As `episode`, for `async with` or `await`. It starts then, or at its first command."""
        return Episode(self._native.episode(id), id, self)

    def close(self) -> None:
        """Stops what is under way, and removes all its containers."""
        self._close()

    async def aclose(self) -> None:
        if self._close.alive:
            await wait_async(self._native.close())
            self._close.detach()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    def __reduce__(self) -> tuple[Any, ...]:
        return shared, (self.folder, self._jobs)

    def __repr__(self) -> str:
        return f"Dataset({str(self.folder)!r})"


class FreshTasks:
    """No task comes twice until the pools are used up. After an exception it goes on with the same draw."""

    def __init__(self, dataset: Dataset, level: int, seed: int) -> None:
        self._dataset = dataset
        self._draw = {"level": level, "seed": seed, "index": 0}
        self._served: set[str] = set()
        self._repeats = 0

    def _takes(self, task: Task) -> bool:
        self._draw["index"] += 1
        self._repeats = self._repeats + 1 if task.id in self._served else 0
        if self._repeats > MOST_REPEATS:
            self._served, self._repeats = set(), 0
        self._served.add(task.id)
        return self._repeats == 0

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Task:
        while not self._takes(task := self._dataset.fresh_task(**self._draw)):
            pass
        return task

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Task:
        while not self._takes(task := await self._dataset.afresh_task(**self._draw)):
            pass
        return task


_SHARED: dict[tuple[Path, int | None, int | None], Dataset] = {}


def shared(folder: str | os.PathLike[str], jobs: int | None = None) -> Dataset:
    """One for the whole process, for code that is handed only a path. It is opened anew once closed or regenerated."""
    manifest = Path(folder).absolute() / "dataset.json"
    key = (manifest, jobs, manifest.stat().st_mtime_ns if manifest.is_file() else None)
    if key not in _SHARED or not _SHARED[key]._close.alive:
        _SHARED[key] = Dataset(folder, jobs=jobs)
    return _SHARED[key]
