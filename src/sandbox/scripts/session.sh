# shellcheck shell=bash
# One shell for all steps. Commands arrive NUL-terminated on descriptor 99, and each is
# answered by a NUL, the token in $1 and its exit code. Steps see neither channel.
__breakme_token=$1
set --
exec 99<&0 98>&1 </dev/null 2>&1
shopt -s expand_aliases
# The file tells commands that stop coming from a command that ends the shell.
while IFS= builtin read -r -d '' -u 99 __breakme_command || {
    builtin echo yes >|"/run/breakme/cut-off-$__breakme_token"
    builtin false
}; do
    if [[ $__breakme_command == '<'* ]]; then
        builtin eval "${__breakme_command:1}" <&99
    else
        builtin true # so that a step does not see the test above in $?
        builtin eval "${__breakme_command:1}" 99<&- 98>&-
    fi
    builtin printf '\0%s%3d' "$__breakme_token" "$?" >&98
done
