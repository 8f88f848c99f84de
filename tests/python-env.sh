#!/usr/bin/env bash
# Makes a Python environment in $1 with the PyPI packages after $2, unless it is there.
# $2 names conda-forge's builds to start from; without micromamba, `python3` has to do.
set -euo pipefail
home=$1
read -ra builds <<<"$2"
shift 2
[[ ! -e $home/installed ]] || exit 0
rm -rf "$home"
if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$home" --channel conda-forge pip "${builds[@]}"
else
    python3 -m venv "$home"
fi
"$home/bin/python" -m pip install --quiet uv
"$home/bin/python" -m uv pip install --quiet --system-certs --python "$home/bin/python" "$@"
touch "$home/installed"
