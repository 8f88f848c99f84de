"""The `verifiers` task set `breakme-taskset`. It is a package of its own because `verifiers` finds one by its top name."""

from breakme_taskset.env import BreakmeEnv, BreakmeHarness
from breakme_taskset.taskset import BreakmeConfig, BreakmeTaskset

__all__ = ["BreakmeConfig", "BreakmeEnv", "BreakmeHarness", "BreakmeTaskset"]
