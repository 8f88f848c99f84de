# shellcheck shell=bash
# Starts the service $1, and waits up to $3 seconds until $2 succeeds. It runs in a subshell.
# Processes are looked for in /proc, since `kill -0` fails on those that sudo started.
set +eu
__log=$(mktemp) __start=$1 __ready=$2 __seconds=$3 __idle=0
set --
__processes() { (set +f && echo /proc/[0-9]*); }
__fail() { cat "$__log"; echo "$2"; exit "$1"; }
__fail_if_late() { ((SECONDS < __seconds)) || __fail 1 "the service was not ready after $__seconds seconds: $__ready"; }
__before=" $(__processes) "
(eval "$__start") >"$__log" 2>&1 </dev/null &
__service=$! SECONDS=0
while sleep 0.2; do
    # In the background, since a probe may hang.
    (eval "$__ready") &>/dev/null </dev/null &
    __probe=$!
    while [[ -e /proc/$__probe ]]; do __fail_if_late && sleep 0.02; done
    [[ -e /proc/$__service ]] || wait $__service || __fail $? "the service ended with exit code $?"
    wait $__probe && break
    __fail_if_late
    # One that returns 0 may have left a daemon behind.
    IFS=' ' read -ra __now <<<"$(__processes)"
    for __process in "${__now[@]}"; do
        [[ $__before == *" $__process "* || ! -e $__process ]] || __idle=0
    done
    ((++__idle < 10)) || __fail 1 "the service ended before it was ready: $__ready"
done
cat "$__log"
