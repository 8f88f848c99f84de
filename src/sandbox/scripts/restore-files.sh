# shellcheck shell=bash
# Reads what save-files.sh wrote, with the same arguments.
set -euo pipefail
find "$@" -mindepth 1 -delete
tar --extract --absolute-names --numeric-owner --warning=none
# shellcheck disable=SC2016
xargs -0r sh -c 'find "$@" -mindepth 1 -maxdepth 1 -print0' - </run/breakme/folders | LC_ALL=C sort -z |
    LC_ALL=C comm -z23 - /run/breakme/entries | xargs -0r rm -rf
