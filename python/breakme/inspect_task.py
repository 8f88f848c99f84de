"""The Inspect task `breakme/repair`, with its scorer and metrics."""

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, Value, metric, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import Tool, ToolDef

from breakme import Episode
from breakme._dataset import shared
from breakme._grade import headline, metrics_of

# By the sample's run.
_episodes: dict[str, Episode] = {}


def _bash(episode: Episode) -> Tool:
    async def bash(command: str) -> str:
        """Runs a command in a shell that keeps its state, and gives its exit code and output.

        Args:
            command: The command.
        """
        return (await episode.arun(command)).observation

    return ToolDef(bash, name="bash", parallel=False).as_tool()


@solver
def shell(dataset: str) -> Solver:
    """Adds the `bash` tool, which works in the sample's own container."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        episode = _episodes[state.uuid] = shared(dataset).aepisode(str(state.sample_id))
        state.tools.append(_bash(episode))
        return state

    return solve


async def _close_episode(state: TaskState) -> None:
    if episode := _episodes.pop(state.uuid, None):
        await episode.aclose()


@metric(scores="unreduced")
def pooled() -> Metric:
    """The figures of `breakme score`, over every epoch of every sample."""

    def compute(scores: list[SampleScore]) -> Value:
        return headline(metrics_of((one.score.metadata or {})["counts"] for one in scores))

    return compute


@scorer(metrics=[pooled()])
def graded(dataset: str) -> Scorer:
    """Grades the model's last reply. Trouble is the sample's error, and no score."""

    async def score(state: TaskState, target: Target) -> Score:
        reply = state.output.completion
        grade = await shared(dataset).agrade(str(state.sample_id), reply)
        explanation = "\n".join([*grade.notes, grade.log])
        return Score(value=headline(grade.metrics), answer=reply, explanation=explanation, metadata={"counts": grade.counts})

    return score


@task
def repair(
    dataset: str,
    subset: str | None = None,
    split: str | None = None,
    repo: str | None = None,
    level: int | None = None,
    turns: int = 50,
) -> Task:
    """Find and fix the errors in a project's set-up instructions. With one turn there is no shell."""
    data = shared(dataset)
    samples = [
        Sample(id=one.id, input=data.prompt(one.id, turns=turns), metadata={"repo": one.repo, "level": one.level})
        for one in data.tasks(subset=subset, split=split, repo=repo, level=level)
    ]
    return Task(
        dataset=MemoryDataset(samples, name=data.folder.name),
        setup=shell(str(data.folder)) if turns > 1 else None,
        cleanup=_close_episode,
        scorer=graded(str(data.folder)),
        turn_limit=turns,
        # The evaluation still counts as failed, and `inspect eval-retry` repeats those samples.
        continue_on_fail=True,
    )
