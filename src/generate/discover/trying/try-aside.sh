# shellcheck shell=bash
# Runs $1 apart from the shell for at most $2 seconds. With $3 set, a new port that opens ends the
# wait: the command is a server, and goes on running. So does a long, idle silence, which is a client's.
set +eu -m
ports() {
    # Ports from 32768 up are the system's choice, and differ from run to run.
    awk '$4 == "0A" { sub(".*:", "", $2); if ($2 < "8000") print $2 }' /proc/net/tcp /proc/net/tcp6 2>/dev/null | sort -u
}
ticks() {
    # The job's processor time. A process's name, in brackets, may hold spaces.
    cat /proc/[0-9]*/stat 2>/dev/null | awk -v job="$job" '{ sub(".*[)] ", "") } $3 == job { sum += $12 + $13 + $14 + $15 } END { print sum + 0 }'
}
before=$(ports) log=$(mktemp) processes=(/proc/[0-9]*)
# shellcheck disable=SC2016
(eval "$1"; code=$?; wait; exit $code) >"$log" 2>&1 </dev/null &
job=$! SECONDS=0 code='' worked=0 worked_at=0
set +m
until [[ $code ]]; do
    kill -0 $job 2>/dev/null || { wait $job; code=$?; }
    sleep 0.3
    # A daemon opens its port a while after its starter has returned.
    for _ in {1..20}; do
        port=$(comm -13 <(echo "$before") <(ports) | head -1) now=(/proc/[0-9]*)
        if [[ $port || ! $3 || $code != 0 ]] || ((${#now[@]} <= ${#processes[@]})); then break; fi
        sleep 0.2
    done
    if [[ $3 ]] && ((SECONDS >= worked_at + 10 && $(ticks) > worked + 100)); then
        worked=$(ticks) worked_at=$SECONDS
    fi
    if [[ $3 && $port && ${code:-0} == 0 ]]; then
        printf '\nlistens on port %d\n' "0x$port" >>"$log.port" && code=0
    elif [[ ! $code ]] && { ((SECONDS >= $2)) || [[ $3 && $SECONDS -ge $((worked_at + 20)) && -z $(find "$log" -newermt '-20 seconds') ]]; }; then
        { kill -KILL -- -$job && wait $job; } 2>/dev/null
        code=124
    elif [[ $3 && ! $code && -z $(find "$log" -newermt '-5 seconds') ]] && grep -q '^Traceback' "$log"; then
        # A server that reloads outlives its own crash.
        { kill -KILL -- -$job && wait $job; } 2>/dev/null
        code=1
    fi
done
tail -c 200000 "$log"
cat "$log.port" 2>/dev/null
exit "$code"
