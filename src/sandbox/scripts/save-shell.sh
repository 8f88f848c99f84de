# shellcheck shell=bash
# Runs in a subshell of the steps' shell, and writes to $1 what a new shell needs to take over.
__breakme_options=$(shopt -p; set +o)
[[ $- == *e* ]] && __breakme_options+=$'\nset -e'
set +eufx
{
    # shellcheck disable=SC2016
    echo 'unset $(compgen -e)'
    declare -p IFS 2>/dev/null || echo 'unset IFS'
    IFS=$' \t\n'
    # `compgen` leaves out those that are declared and have no value.
    for __breakme_name in $(compgen -v; declare -p | while read -r _ _ __breakme_rest; do
        [[ $__breakme_rest =~ ^[A-Za-z_][A-Za-z0-9_]*$ ]] && echo "$__breakme_rest"
    done); do
        case $__breakme_name in
        BASH_ENV) ;;
        __breakme_* | BASH* | _ | DIRSTACK | EPOCH* | EUID | FUNCNAME | GROUPS | HISTCMD | IFS | LINENO | \
            OLDPWD | PIPESTATUS | PPID | PWD | *RANDOM | SECONDS | SHELLOPTS | UID) continue ;;
        esac
        declare -p "$__breakme_name"
    done
    declare -f
    alias -p
    umask -p
    hash -l | while read -r __breakme_line; do [[ $__breakme_line == builtin* ]] && echo "$__breakme_line"; done
    for ((__breakme_at = ${#DIRSTACK[@]} - 1; __breakme_at > 0; __breakme_at--)); do
        printf 'pushd -n %q >/dev/null\n' "${DIRSTACK[__breakme_at]}"
    done
    printf 'builtin cd %q || exit\nexport PWD OLDPWD=%q\n' "$PWD" "$OLDPWD"
    echo "$__breakme_options"
} >|"$1"
