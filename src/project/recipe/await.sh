# shellcheck shell=bash
# Succeeds as soon as $1 does, and fails after $2 seconds. It runs in a subshell.
set +eu
SECONDS=0
while ((SECONDS < $2)); do
    (eval "$1") &>/dev/null </dev/null &
    while [[ -e /proc/$! ]]; do ((SECONDS < $2)) && sleep 0.02 || exit 1; done
    wait $! && exit
    sleep 0.2
done
exit 1
