# shellcheck shell=bash
# Lists what the steps left running. The init process and our shells have no parent in the
# container, and the relay is known by its script. Builtins only: forking may fail.
for __breakme_process in /proc/[0-9]*; do
    {
        read -r __breakme_status <"$__breakme_process/stat" &&
            mapfile -d '' __breakme_words <"$__breakme_process/cmdline"
    } 2>/dev/null || continue
    case ${__breakme_status##*) } in ?' 0 '*) continue ;; esac
    [[ $__breakme_status == *' (perl) '* && ${__breakme_words[*]} == */run/breakme/* ]] || echo "stray:$__breakme_status"
done
true
