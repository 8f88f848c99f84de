# shellcheck shell=bash
# Installs the conda-forge packages named after $1 into the folder $1.
set -euo pipefail
python -m venv --without-pip /tmp/rattler
pip --python /tmp/rattler/bin/python install --no-cache-dir py-rattler
/tmp/rattler/bin/python - "$@" <<'END'
import asyncio, os, sys
from rattler import VirtualPackage, install, solve

async def main(prefix: str, *specs: str) -> None:
    records = await solve(["conda-forge"], list(specs), virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=False)

asyncio.run(main(*sys.argv[1:]))
# Its worker threads can crash an ordinary shutdown.
os._exit(0)
END
if [[ -x $1/bin/conda ]]; then
    printf 'channels: [conda-forge]\nalways_yes: true\nnotify_outdated_conda: false\n' >"$1/.condarc"
fi
