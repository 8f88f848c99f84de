# shellcheck shell=bash
# Prints the Debian package with a file whose path matches $1. The index of files is large, so the
# part for this architecture goes first, and only the folders that a build looks in are kept.
# shellcheck disable=SC2016
suite=$(apt-get indextargets --format '$(URI)' 'Identifier: Packages' | grep -Ev 'security|updates' | head -1)
for part in "$(dpkg --print-architecture)" all; do
    list=/tmp/breakme-contents-$part
    [[ -s $list ]] || curl -fsS "${suite%%/main/*}/main/Contents-$part.gz" | gzip -d |
        LC_ALL=C grep -E '^(usr/)?(s?bin/|include/|(lib|share)/([^/]*/)?(pkgconfig/|lib[^/]*\.so))' >"$list"
    LC_ALL=C grep -E "^$1 " "$list" | awk '{
        count = split($NF, packages, ",")
        for (at = 1; at <= count; at++) {
            sub(".*/", "", packages[at])
            print gsub("/", "/", $1), length(packages[at]), packages[at]
        }
    }' | grep -Ev 'mingw|android|cross$|busybox|wine' | sort -n -k1 -k2 | awk 'NR == 1 { print $3; found = 1 } END { exit !found }' && exit
done
