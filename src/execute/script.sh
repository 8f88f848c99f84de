# shellcheck shell=bash disable=SC2154
# Bash reads this before an agent's script, which then runs as it would anywhere else. It only
# sees to it that the script's variables are handed over however it ends, whatever traps it has set.
if [[ $__breakme_bash_env ]]; then
    BASH_ENV=$__breakme_bash_env
    # shellcheck disable=SC1090
    source "$BASH_ENV"
else
    unset BASH_ENV
fi
unset __breakme_bash_env
# Keeps the exit code. A subshell of the script's has no say.
__breakme_leave() {
    local __breakme_code=$?
    ((BASH_SUBSHELL > $1)) || __breakme_hand_over
    return "$__breakme_code"
} 2>/dev/null
trap '__breakme_leave 0' EXIT
# Functions would differ from these builtins: in a trap, and in undoing the redirections of `exec >log`.
shopt -s expand_aliases
alias exit='exit $(__breakme_leave 1)' exec='exec $(__breakme_leave 1)'
