#!/usr/bin/env bash
# Makes the environment in $1 that lints and tests the Python package. With `module` after it, the
# checkout is put into it, built as the Rust tests are: maturin would compile most dependencies again.
set -euo pipefail
home=$1
target=${CARGO_TARGET_DIR:-$PWD/target}
bash tests/python-env.sh "$home" 'python=3.12 docker-compose=2.29.7' \
    inspect-ai==0.3.299 verifiers==0.4.0 maturin mypy psycopg pytest ruff
# Inspect wants a later client than verifiers allows.
[[ -d $home/for-inspect ]] ||
    "$home/bin/uv" pip install --quiet --system-certs --python "$home/bin/python" --target "$home/for-inspect" --no-deps openai==3.77.0
[[ ${2:-} == module ]] || exit 0

cargo build --locked --workspace --lib --tests
packages=$("$home/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
rm -rf "$packages"/breakme*
MATURIN_NO_MISSING_BUILD_BACKEND_WARNING=1 "$home/bin/maturin" pep517 write-dist-info \
    --metadata-directory "$packages" --interpreter "$home/bin/python" >/dev/null
cp -r python/breakme python/breakme_taskset "$packages"
ln -sf "$target/debug/libbreakme_native.so" "$packages/breakme/_native.abi3.so"
ln -sf "$target/debug/breakme-verifier" "$packages/breakme"
printf '#!/bin/sh\nexec "%s" -m breakme "$@"\n' "$home/bin/python" >"$home/bin/breakme"
chmod +x "$home/bin/breakme"
