"""Plays Aider's user, through its scripting interface. Its arguments are Aider's.

Left alone, Aider answers once and runs none of the commands that it suggests.
"""

import os
import sys
from pathlib import Path

from aider.main import main  # type: ignore[import-not-found]

GO_ON = "Go on. Suggest commands to run, or write your answer into {answer}."
# Replies in a row with neither a command nor the answer.
MOST_IDLE = 3


def converse() -> None:
    answer, message = Path(os.environ["BREAKME_ANSWER"]), Path(os.environ["BREAKME_TASK"]).read_text()
    answer.touch()
    # Aider refuses to edit a file outside its repository, so it is given none.
    coder = main([*sys.argv[1:], "--no-git", "--file", str(answer)], return_coder=True)
    if isinstance(coder, int):
        sys.exit(coder)
    coder.root = os.getcwd()
    coder.abs_root_path_cache.clear()
    coder.io.confirm_ask = lambda *_, **__: True
    ran: list[str] = []
    run_commands = coder.run_shell_commands

    def run_and_record() -> str | None:
        output: str | None = run_commands()
        if output:
            ran.append(output)
            coder.io.append_chat_history(output, linebreak=True, blockquote=False)
        return output

    coder.run_shell_commands = run_and_record
    idle = 0
    while idle < MOST_IDLE and not answer.read_text().strip():
        ran.clear()
        coder.run(with_message=message, preproc=False)
        idle = 0 if ran else idle + 1
        message = GO_ON.format(answer=answer)


if __name__ == "__main__":
    converse()
