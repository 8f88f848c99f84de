# shellcheck shell=bash
# Ends the process group $1, and whatever left it but still has $2 in its environment.
kill -KILL -- "-$1"
for process in /proc/[0-9]*; do
    while IFS= read -r -d '' pair; do
        [[ $pair != "$2" ]] || kill -KILL "${process#/proc/}"
    done <"$process/environ"
done
