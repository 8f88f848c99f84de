"""What a rollout's processes hand each other."""

import verifiers.v1 as vf


class BreakmeData(vf.TaskData):
    id: str
    dataset: str
    """The whole path of its folder."""
    repo: str
    level: int


class BreakmeState(vf.State):
    trouble: str | None = None
    """Why the shell failed, if that was not the agent's doing."""
