# shellcheck shell=bash
# Starts the service $1, and waits up to $3 seconds until $2 succeeds. It runs in a subshell.
set +eu
log=$(mktemp)
(eval "$1") >"$log" 2>&1 </dev/null &
service=$! SECONDS=0
until (eval "$2") >/dev/null 2>&1; do
    # One that returns 0 may have left a daemon behind.
    kill -0 $service 2>/dev/null || wait $service || { code=$? && cat "$log" && exit $code; }
    ((SECONDS < $3)) || { cat "$log" && echo "the service was not ready after $3 seconds: $2" && exit 1; }
    sleep 0.2
done
cat "$log"
