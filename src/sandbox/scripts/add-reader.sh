# shellcheck shell=bash
# Makes the ordinary user, and gives them the workspace. It runs as root, once that is laid out.
set -e
for tool in setpriv sudo useradd; do
    command -v $tool >/dev/null || {
        echo "the image lacks $tool, which user = \"ordinary\" needs; use an image that has it, or user = \"root\""
        exit 1
    }
done
id reader &>/dev/null || useradd --user-group --no-create-home --no-log-init --home-dir /home/reader --shell /bin/bash reader
mkdir -p /home/reader /etc/sudoers.d
[[ ! -d /etc/skel ]] || cp -a /etc/skel/. /home/reader
# The variables that lead to a proxy have to get through sudo.
printf '%s\n' 'Defaults:reader !env_reset, !secure_path, !fqdn, always_set_home' \
    'reader ALL=(ALL:ALL) NOPASSWD: ALL' >/etc/sudoers.d/reader
chmod 440 /etc/sudoers.d/reader
if command -v git >/dev/null; then
    [[ ! -f ~/.gitconfig || ~ -ef /home/reader ]] || cp ~/.gitconfig /home/reader/
    # The repository that `git clone` reaches is root's.
    git config --system --add safe.directory '*'
fi
# An image may have installed tools there.
chmod go+rx /root
chown -hR reader: /home/reader /workspace
