#!/usr/bin/env bash
# Installs the last commit from its git address and from its package, and runs each one's demo
# outside the checkout. Arguments go to `cargo install`; `--debug` reuses the tests' dependencies.
set -euo pipefail
checkout=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
target=${CARGO_TARGET_DIR:-$checkout/target}
# What the registry accepts.
most_bytes=10000000
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export BREAKME_CACHE=$work/cache

git clone --quiet "$checkout" clone
"${CARGO:-cargo}" install --locked --git "file://$work/clone" breakme \
    --root from-git --target-dir "$target" "$@"

"${CARGO:-cargo}" package --locked --no-verify --manifest-path clone/Cargo.toml --target-dir packed
crate=$(echo packed/package/breakme-*.crate)
bytes=$(wc -c <"$crate")
echo "The package has $(tar -tf "$crate" | wc -l) files in $bytes bytes."
((bytes < most_bytes))
mkdir unpacked
tar -xf "$crate" -C unpacked --strip-components=1
diff -r clone/repos/examples unpacked/repos/examples
[[ -f unpacked/LICENSE && ! -e unpacked/datasets ]]
"${CARGO:-cargo}" install --locked --path unpacked --root from-package --target-dir "$target" "$@"

rm -rf clone unpacked
for root in from-git from-package; do
    "$root/bin/breakme" demo --out "$root/demo"
    "$root/bin/breakme" verify "$root/demo/dataset"
    [[ -s $root/demo/report.html ]]
done
cmp from-{git,package}/demo/dataset/instances.jsonl
echo "Both installs ran the demo, and made the same instances."
