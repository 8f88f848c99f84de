"""The `breakme` command."""

import os
import signal
import sys

from breakme import _native


def main() -> int:
    # The command answers Ctrl-C itself.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # `export harbor` looks there for breakme-verifier.
    os.environ["PATH"] = os.pathsep.join([os.path.dirname(__file__), *os.get_exec_path()])
    return _native.run_cli(["breakme", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
