# shellcheck shell=bash
# Runs an agent's script so that its variables are handed over however it ends:
# at its last line, with `exit`, or with `exit` after it has replaced the trap.
trap __breakme_hand_over EXIT
exit() {
    local code=${1:-$?}
    __breakme_hand_over
    builtin exit "$code"
}
# shellcheck disable=SC1091
source /run/breakme/script.sh
__breakme_code=$?
__breakme_hand_over
(builtin exit "$__breakme_code")
