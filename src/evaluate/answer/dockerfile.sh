# shellcheck shell=bash disable=SC2119,SC2120,SC2154
# What a Dockerfile's instructions need, with the checkout at $breakme_root.
breakme_copies=$(mktemp)
export breakme_copies
eval "$breakme_functions"

# The answer's own files are laid over the checkout's. With a third argument, archives are unpacked.
copy_in() {
    local folders=("$breakme_root" "$breakme_context") folder source found=false IFS=
    if [[ $1 == . || $1 == ./ ]]; then
        copy_project "$2" || return
        folders=("$breakme_context") found=true
    fi
    for folder in "${folders[@]}"; do
        for source in "$folder"/$1; do
            if [[ -d $source ]]; then
                mkdir -p "$2" && { [[ $source -ef $2 ]] || cp -a "$source/." "$2"; } || return
            elif [[ ! -e $source ]]; then
                continue
            elif [[ $3 && -s $source ]] && tar -tf "$source" &>/dev/null; then
                mkdir -p "$2" && tar -xf "$source" -C "$2" || return
            else
                mkdir -p "$(dirname "${2}x")" && { [[ $source -ef $2 || $source -ef $2/${source##*/} ]] || cp -a "$source" "$2"; } || return
            fi
            found=true
        done
    done
    $found || [[ $1 == *[*?[]* ]] || { echo "$1: not in the build's context" && false; }
}

add_in() {
    copy_in "$1" "$2" unpack
}

# The check runs in the checkout, so what was built in the first copy goes back there.
copy_back() {
    local copy
    read -r copy <"$breakme_copies"
    [[ ! -d $copy ]] || cp -a "$copy/." "$breakme_root"
}

# However the script ends, before whatever `exit` did so far.
breakme_leave() {
    local code=$?
    copy_back >&2
    return "$code"
}
# shellcheck disable=SC2139
alias exit="${BASH_ALIASES[exit]} \$(breakme_leave)"

cd / || exit
