# shellcheck shell=bash
# Prints the system's name, and the version of each usual tool that it has.
grep PRETTY_NAME /etc/os-release | cut -d= -f2
for tool in bash git python3 pip uv poetry conda cargo gcc make cmake autoconf meson; do
    if command -v "$tool" >/dev/null; then
        echo "$tool: $("$tool" --version 2>&1 | grep -oE -m1 '[0-9]+(\.[0-9]+)+' | head -n 1)"
    fi
done
