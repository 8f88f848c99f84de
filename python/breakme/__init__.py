"""Tasks, shells and grades of a breakme dataset. Answers are read, run and scored by the code of `breakme score`."""

from breakme._dataset import Dataset, FreshTasks, Task
from breakme._episode import CommandResult, Episode
from breakme._errors import CorruptDatasetError, Error, InfrastructureError, InputError
from breakme._grade import Answer, Grade, score
from breakme._native import VERSION as __version__

__all__ = [
    "Answer",
    "CommandResult",
    "CorruptDatasetError",
    "Dataset",
    "Episode",
    "Error",
    "FreshTasks",
    "Grade",
    "InfrastructureError",
    "InputError",
    "Task",
    "__version__",
    "score",
]
