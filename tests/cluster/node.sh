# shellcheck shell=bash disable=SC2154
# Starts Kubernetes in $work, for a shell that has network, mount and process namespaces of its own.

eventually() {
    for _ in $(seq 900); do
        "$@" >/dev/null 2>&1 && return
        sleep 1
    done
    echo "gave up on: $*" >&2
    return 1
}

start() { "$@" >"$work/$1.log" 2>&1 & }

mount --make-rshared /
for folder in /run /var/lib /var/log; do mount -t tmpfs tmpfs "$folder"; done
# The kubelet would set these for the whole machine.
for setting in vm/{overcommit_memory,panic_on_oom} kernel/{panic,panic_on_oops,keys/root_maxkeys,keys/root_maxbytes}; do
    cat "/proc/sys/$setting" >"/run/${setting##*/}"
    mount --bind "/run/${setting##*/}" "/proc/sys/$setting"
done
address=10.9.0.1
ip link set lo up
ip link add node type bridge
ip address add $address/24 dev node
ip link set node up
ip route add default dev node

mkdir "$work/cni"
cat >"$work/cni/pods.conflist" <<END
{"cniVersion": "0.4.0", "name": "pods", "plugins": [{"type": "bridge", "bridge": "pods", "ipam": {"type": "host-local", "subnet": "10.9.1.0/24"}}]}
END
cat >"$work/containerd.toml" <<END
version = 2
root = "$work/containerd"
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "$worker-pause"
restrict_oom_score_adj = true
cni = { bin_dir = "/usr/lib/cni", conf_dir = "$work/cni" }
END
start containerd --config "$work/containerd.toml"

token=$(openssl rand -hex 16)
echo "$token,admin,admin,system:masters" >"$work/tokens.csv"
openssl genrsa -out "$work/accounts.key" 2048 2>/dev/null
start etcd --data-dir /var/lib/etcd
start kube-apiserver --etcd-servers=http://127.0.0.1:2379 --cert-dir="$work/certificates" --advertise-address=$address \
    --token-auth-file="$work/tokens.csv" --allow-privileged --service-cluster-ip-range=10.9.2.0/24 \
    --service-account-issuer=https://localhost --service-account-{,signing-}key-file="$work/accounts.key" \
    --kubelet-preferred-address-types=InternalIP --watch-cache=false # that needs a newer etcd
export KUBECONFIG=$work/kubeconfig KUBECACHEDIR=$work/kubecache
eventually test -s "$work/certificates/apiserver.crt"
{
    kubectl config set-cluster test --server=https://$address:6443 --certificate-authority="$work/certificates/apiserver.crt"
    kubectl config set-credentials admin --token="$token"
    kubectl config set-context test --cluster=test --user=admin
    kubectl config use-context test
} >/dev/null
eventually kubectl get --raw /readyz
start kube-controller-manager --kubeconfig="$KUBECONFIG" --leader-elect=false --secure-port=0 --flex-volume-plugin-dir=/var/lib/plugins
start kube-scheduler --kubeconfig="$KUBECONFIG" --leader-elect=false --secure-port=0

cat >"$work/kubelet.yaml" <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: []
evictionHard: {nodefs.available: 100Mi}
failSwapOn: false
imageGCHighThresholdPercent: 100
makeIPTablesUtilChains: false
resolvConf: ""
volumePluginDir: /var/lib/plugins
END
eventually ctr version
ctr --namespace k8s.io images import "$work/worker.tar" >/dev/null
start kubelet --config="$work/kubelet.yaml" --kubeconfig="$KUBECONFIG" --root-dir="$work/kubelet" --hostname-override=node --node-ip=$address
eventually kubectl wait --for=condition=Ready node/node --timeout=1s
eventually kubectl get serviceaccount default
