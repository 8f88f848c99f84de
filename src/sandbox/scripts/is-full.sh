# shellcheck shell=bash
# Succeeds if one of the container's disks is all but out of space or of inodes. A program that
# met a full disk may have deleted its own files since, hence the margin of 256 MiB.
/usr/bin/stat --file-system --format='%a %S %d %c' / /workspace /tmp /root /usr/local 2>/dev/null | {
    while read -r blocks size inodes all_inodes; do
        ((blocks * size < 256 << 20 || all_inodes > 0 && inodes < 1000)) && exit 0
    done
    exit 1
}
