# shellcheck shell=sh disable=SC2154
# What each RUN of a Dockerfile begins with, in whichever shell it has.

copy_project() {
    mkdir -p "$1" || return
    [ "$(realpath "$1")" = "$breakme_root" ] && return
    cp -a "$breakme_root/." "$1" && realpath "$1" >>"$breakme_copies"
}

# A clone is a copy of the checkout, which has one commit and so is at any revision asked for.
git() {
    case $1 in
    clone)
        breakme_url='' breakme_folder=''
        for breakme_word; do
            case ${breakme_url:+later}:$breakme_word in
            :*[:@]*/*) breakme_url=$breakme_word ;;
            later:-* | later:[0-9]) ;;
            later:*) breakme_folder=$breakme_word ;;
            esac
        done
        copy_project "${breakme_folder:-$(basename "$breakme_url" .git)}"
        ;;
    checkout | fetch | reset | submodule) ;;
    *) command git "$@" ;;
    esac
}
