# shellcheck shell=bash
# Writes a tar of the volumes named as arguments, and of what changed elsewhere since the start.
set -euo pipefail
shopt -s nullglob
cd /run/breakme
find / -xdev -path /run/breakme -prune -o -cnewer started \( -type d -fprint0 folders -o -true \) -print0 >changed
# A deletion shows as an entry that is missing from a changed folder.
# shellcheck disable=SC2016
xargs -0r sh -c 'find "$@" -mindepth 1 -maxdepth 1 -print0' - <folders | LC_ALL=C sort -z >entries
tar --create --absolute-names --format=posix --numeric-owner --sparse --warning=none \
    "$@" "$PWD"/{*.shell,*.kept,folders,entries} --no-recursion --null --files-from=changed
