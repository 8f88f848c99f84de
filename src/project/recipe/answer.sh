# shellcheck shell=bash
# Runs $1 in a terminal, and types the other arguments at its prompts. It runs in a subshell.
# A prompt is an unfinished line that ends like a question, after which nothing more comes.
set +eu
__pipes=$(mktemp -d) && mkfifo "$__pipes/in" "$__pipes/out" || exit
SHELL=$BASH script --quiet --return --flush --command "$1" /dev/null <"$__pipes/in" >"$__pipes/out" &
__asker=$! __line='' __pauses=0
# Colours and spaces may follow the last sign.
__prompt=$'[]:?>)]([[:space:]]|\e\\[[0-9;?]*[A-Za-z])*$'
exec {__to}>"$__pipes/in" {__from}<"$__pipes/out"
rm -r "$__pipes"
shift
while true; do
    IFS= read -r -N 1 -t 0.2 -u "$__from" __letter
    case $? in 0) __pauses=0 ;; 1) break ;; *) ((++__pauses)) ;; esac
    printf %s "$__letter"
    [[ $__letter == $'\n' ]] && __line='' || __line+=$__letter
    if ((!__pauses)) || [[ ! $__line =~ $__prompt ]]; then
        continue
    elif (($#)); then
        printf '%s\n' "$1" >&"$__to" && shift && __line=''
    elif ((__pauses > ${__most_pauses:-25})); then
        printf '\nthe prompt "%s" has no answer\n' "$__line" && kill -KILL "$__asker"
        exit 1
    fi
done
wait "$__asker"
