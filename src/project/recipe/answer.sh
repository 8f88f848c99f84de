# shellcheck shell=bash
# Runs $1 in a terminal, and types the other arguments at its prompts. It runs in a subshell.
# A prompt is an unfinished line that ends like a question, after which nothing more comes.
set +eu
coproc terminal { SHELL=$BASH exec script --quiet --return --flush --command "$1" /dev/null; }
# shellcheck disable=SC2154
asker=$terminal_PID line='' pauses=0
exec {from}<&"${terminal[0]}" {to}>&"${terminal[1]}"
shift
while true; do
    IFS= read -r -N 1 -t 0.2 -u "$from" letter
    case $? in 0) pauses=0 ;; 1) break ;; *) ((++pauses)) ;; esac
    printf %s "$letter"
    [[ $letter == $'\n' ]] && line='' || line+=$letter
    ((pauses)) && [[ $line =~ []:?\>\)][[:space:]]*$ ]] || continue
    if (($#)); then
        printf '%s\n' "$1" >&"$to" && shift && line=''
    elif ((pauses > 25)); then
        printf '\nthe prompt "%s" has no answer\n' "$line" && kill "$asker"
        exit 1
    fi
done
wait "$asker"
