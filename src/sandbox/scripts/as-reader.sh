# shellcheck shell=bash
# Replaces this root shell with the command in its arguments, run by the ordinary user.
mkdir -p /run/breakme && chown reader /run/breakme
# Else /dev/stdout and /dev/stderr could not be opened.
for __breakme_stream in /proc/$$/fd/{1,2}; do
    [[ ! -p $__breakme_stream ]] || chown reader "$__breakme_stream" 2>/dev/null
done
[[ ${HOME:-/root} != /root ]] || export HOME=/home/reader
# Each of root's folders on the PATH gets the user's own in front of it.
IFS=: read -ra __breakme_folders <<<"$PATH"
__breakme_path=''
for __breakme_folder in "${__breakme_folders[@]}"; do
    [[ $__breakme_folder != /root/* ]] || __breakme_path+=:$HOME${__breakme_folder#/root}
    [[ $__breakme_folder == /root/* && ! -d $__breakme_folder ]] || __breakme_path+=:$__breakme_folder
done
[[ $__breakme_path: == *:$HOME/.local/bin:* ]] || __breakme_path=:$HOME/.local/bin$__breakme_path
export PATH=${__breakme_path#:} USER=reader LOGNAME=reader
exec setpriv --reuid="$(id -u reader)" --regid="$(id -g reader)" --init-groups "$@"
