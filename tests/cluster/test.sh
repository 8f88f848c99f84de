#!/usr/bin/env bash
# Does each kind of task in shards on a real one-node cluster, and compares with one process.
# Takes the breakme to test. Needs root, Docker, Debian's apt and micromamba.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
project=$(dirname "$(dirname "$here")")
breakme=$(realpath "$1")
tools=$project/target/kubernetes

if ! hash containerd ctr ip mmdebstrap openssl 2>/dev/null || [[ ! -e /usr/lib/cni/bridge ]]; then
    apt-get update -qq
    hash containerd 2>/dev/null || apt-get install -y -qq containerd
    apt-get install -y -qq --no-install-recommends containernetworking-plugins iproute2 mmdebstrap openssl
fi
[[ -x $tools/bin/kubelet ]] ||
    micromamba create -q -y -p "$tools" -c conda-forge etcd kubernetes-{client,node,server}=1.34

work=$(mktemp -d)
worker=localhost/breakme-worker:$(basename "$work")
clean_up() {
    docker rmi "$worker"{-pause,,-engine,-base} >/dev/null 2>&1 || true
    rm -rf "$work"
}
trap clean_up EXIT

echo '== the worker image'
if docker pull --quiet debian:bookworm-slim 2>/dev/null; then
    docker tag debian:bookworm-slim "$worker-base"
else
    mmdebstrap --quiet --variant=apt --format=tar bookworm - | docker import - "$worker-base"
fi
docker build --quiet --network=host --force-rm --build-arg "BASE=$worker-base" --target engine --tag "$worker-engine" "$project"
mkdir "$work/context" "$work/data"
cp "$breakme" "$work/context/breakme"
printf 'FROM %s\nCOPY breakme /usr/local/bin/\n' "$worker-engine" >"$work/context/Dockerfile"
docker build --quiet --tag "$worker" "$work/context"
printf 'FROM %s\nCMD ["sleep", "infinity"]\n' "$worker" | docker build --quiet --tag "$worker-pause" -
docker save --output "$work/worker.tar" "$worker" "$worker-pause"

echo '== one process'
cp -r "$project/repos/examples" "$work/data/repos"
# Part of the image's name, so the pods need the same.
cat "${SSL_CERT_FILE:-/dev/null}" >"$work/data/certificates.pem"
(
    cd "$work/data"
    export BREAKME_CACHE=$work/cache BREAKME_IMAGES=$PWD/images
    "$breakme" generate repos --preset easy --instances 2 --out whole
    "$breakme" run whole --agent oracle --out whole-run --json >whole-scores.json
    "$breakme" verify whole --rerun --sample 2 --json >whole-verification.json
)

# Nothing in the cluster can reach a network, and all of it ends with its first process.
PATH=$tools/bin:$PATH work=$work worker=$worker breakme=$breakme \
    unshare --net --mount --pid --fork --kill-child --mount-proc bash "$here/scenario.sh"
