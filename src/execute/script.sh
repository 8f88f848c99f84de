# shellcheck shell=bash disable=SC2154
# Bash reads this before an agent's script, which then runs as it would anywhere else. It only
# sees to it that the script's variables are handed over however it ends: at its last line, with
# `exit` or with `exec`, whatever traps it has set.
__breakme_end() {
    local code=${1:-$?}
    __breakme_hand_over
    return "$code"
} 2>/dev/null
if [[ $__breakme_bash_env ]]; then
    BASH_ENV=$__breakme_bash_env
    # shellcheck disable=SC1090
    source "$BASH_ENV"
else
    unset BASH_ENV
fi
unset __breakme_bash_env
trap __breakme_end EXIT
exit() {
    local code=${1:-$?}
    __breakme_hand_over 2>/dev/null
    builtin exit "$code"
}
# A function would undo the redirections of `exec >log` on returning.
shopt -s expand_aliases
alias exec='exec $(__breakme_hand_over 2>/dev/null)'
