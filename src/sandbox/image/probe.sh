# shellcheck shell=bash
# Has each client of the image fetch one well-known package, to show the gate where it goes.
# A missing client is no failure; a network fault is noticed by the gate.
cd "$(mktemp -d)" || exit
python3 -m pip download --no-cache-dir --no-deps six || pip download --no-cache-dir --no-deps six
uv pip install --no-cache --target uv six
apt-get update && apt-get download hello
cargo new --vcs none probe && (cd probe && cargo add itoa@1 && cargo fetch)
conda create --yes --download-only --no-deps --prefix "$PWD/conda" tzdata
true
