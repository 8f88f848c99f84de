# shellcheck shell=bash
# Says whether the kernel enforced a limit, under either cgroup version. Builtins only: forking may fail.
for __breakme_file in /sys/fs/cgroup/{memory.events,memory/memory.oom_control,pids.events,pids/pids.events}; do
    [[ -r $__breakme_file ]] || continue
    while IFS=' ' read -r __breakme_name __breakme_count; do
        case $__breakme_file:$__breakme_name:$__breakme_count in
        *:0) ;;
        *:oom_kill:*) echo limit:memory ;;
        *pids.events:max:*) echo limit:processes ;;
        esac
    done <"$__breakme_file"
done
