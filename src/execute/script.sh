# shellcheck shell=bash
# Runs an agent's script so that its variables are handed over however it ends:
# at its last line, with `exit`, or with `exit` after it has replaced the trap.
trap __breakme_hand_over EXIT
exit() {
    local code=${1:-$?}
    __breakme_hand_over
    builtin exit "$code"
}
# A script may compare its own name with $0, or look for the project beside itself.
BASH_ARGV0=$PWD/.set-up.sh
# shellcheck disable=SC1090
source "$0"
__breakme_code=$?
__breakme_hand_over
(builtin exit "$__breakme_code")
