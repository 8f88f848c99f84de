"""Answers, grades, and the scores of many."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from breakme import _native
from breakme._calls import valid_text

Answer: TypeAlias = str | Mapping[str, Any]
"""A model's reply, or a prediction as a line of `predictions.jsonl` has it."""

Counts: TypeAlias = Mapping[str, list[float] | None]

HEADLINE = (
    "reward",
    "solved",
    "pass_at_1",
    "fix_accuracy",
    "localization_f1",
    "localization_precision",
    "localization_recall",
    "type_f1",
    "false_alarm_rate",
)
"""What frameworks are given. Every task with faults has all but the last, which is a clean control's."""


def text_of(answer: Answer) -> tuple[str, bool]:
    """With whether it is a prediction."""
    if isinstance(answer, Mapping):
        return valid_text(json.dumps(dict(answer), ensure_ascii=False, allow_nan=False)), True
    return valid_text(answer), False


def metrics_of(counts: Iterable[Counts]) -> dict[str, float]:
    return _native.metrics(json.dumps(list(counts)))


def headline(metrics: Mapping[str, float]) -> dict[str, float]:
    return {name: metrics[name] for name in HEADLINE if name in metrics}


@dataclass(frozen=True)
class Grade:
    """What one answer got right."""

    reward: float
    """From 0 to 1. A clean control gives 1 if no error was reported and the script passes, and else 0."""
    passed: bool
    """Whether its script passed the check."""
    solved: bool
    """Whether the reward is 1."""
    notes: list[str]
    """What could not be read in the answer."""
    log: str = field(repr=False, compare=False)
    """The end of the output of the script, or of the check after it. It is not for an agent's eyes."""
    counts: Counts = field(repr=False)
    """Each metric's part and whole, which `score` adds up."""

    @property
    def metrics(self) -> dict[str, float]:
        """By names such as `localization_f1`."""
        return metrics_of([self.counts])


def score(grades: Iterable[Grade]) -> dict[str, float]:
    """The metrics of `breakme score`. It pools counts, so they are not the means of each grade's."""
    return metrics_of(grade.counts for grade in grades)
