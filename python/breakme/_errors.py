"""Exceptions, sorted by who has to act, as the command's exit codes are."""


class Error(Exception):
    """Any error of breakme's. A wrong or unreadable answer is none: it gets a low grade."""


class CorruptDatasetError(Error):
    """The dataset's files are not what its records say. `breakme verify` lists the findings."""


class InputError(Error, ValueError):
    """An argument or a file has to be corrected."""


class InfrastructureError(Error):
    """Docker, the network or the disk got in the way. It says nothing of the agent, and the same call may succeed later."""


BY_EXIT_CODE: dict[int, type[Error]] = {1: CorruptDatasetError, 2: InputError}
