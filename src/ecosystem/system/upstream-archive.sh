# shellcheck shell=bash
# Downloads the upstream archive of the source package in $1, as NAME or NAME=VERSION.
# `apt-get source` would also ask for side files, which a mirror may lack.
find /etc/apt \( -name '*.list' -o -name '*.sources' \) -exec sed -i 's/^Types: deb$/Types: deb-src/; s/^deb /deb-src /' {} +
apt-get update
listing=$(apt-get source --print-uris --only-source "$1") || exit
description=$(awk '$2 ~ /\.dsc$/ { print $2 }' <<<"$listing")
read -r address file _ hash < <(awk '$2 ~ /\.tar\.(gz|xz|bz2)$/ && $2 !~ /\.(debian\.tar|orig-)/' <<<"$listing") || exit
/usr/lib/apt/apt-helper download-file "${address//\'/}" "$PWD/$file" "$hash" || { echo "Not served: $file" && exit 1; }
apt-cache showsrc --only-source "${1%%=*}" |
    awk -v RS= -v file=" $description" 'index($0, file)' | sed -n 's/^Version: /Fetched version: /p'
