#!/usr/bin/env bash
# shellcheck disable=SC2012,SC2154
# The part of test.sh that runs beside the cluster.
set -euo pipefail

explain() {
    tail -n 8 "$work"/*.log
    kubectl describe pods | tail -n 60
    kubectl logs --selector=app.kubernetes.io/name=breakme --all-containers --prefix --ignore-errors
}
# Deleting the pods also removes their control groups, which no namespace holds.
trap '[[ $? == 0 ]] || explain >&2 || true; kubectl delete jobs --all --cascade=foreground --timeout=90s >/dev/null' EXIT

echo '== the cluster'
# shellcheck source=tests/cluster/node.sh
source "$(dirname "$0")/node.sh"
cd "$work/data"
kubectl create secret generic keys --from-literal=UNUSED_KEY=none
kubectl apply --filename=- <<END
apiVersion: v1
kind: PersistentVolume
metadata: {name: results}
spec: {capacity: {storage: 10Gi}, accessModes: [ReadWriteMany], hostPath: {path: "$PWD"}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: results}
spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 10Gi}}}
END

submit() {
    echo "== $2, in $1 shards"
    "$breakme" job --name "$2" --shards "$1" --image "$worker" --volume results --secret keys \
        --env SSL_CERT_FILE=/data/certificates.pem -- "${@:2}" --jobs 1 --out "$2" | kubectl apply --filename=-
}
state() { kubectl get job "$1" --output="jsonpath={.status.$2}"; }
has_ended() { state "$1" 'conditions[*].type' | grep -qw 'Complete\|Failed'; }
join() {
    eventually has_ended "$1"
    kubectl get pods --selector="job-name=$1"
    [[ $(state "$1" 'conditions[*].type') == *Complete* ]]
    "$breakme" merge "$1"/shard-* --out "$1-merged"
}
has_results() { [[ $(find generate/cache-0/runs-v1 -name '*.json' | wc -l) -ge 2 ]] || has_ended generate; }

submit 3 generate repos --preset easy --instances 2
eventually has_results
kubectl delete pod --selector=job-name=generate,batch.kubernetes.io/job-completion-index=0
[[ $(state generate completedIndexes) != 0* ]]
finished=$(ls -i generate/cache-0/runs-v1)
join generate
[[ $(state generate failed) == 1 ]]
cmp whole/instances.jsonl generate-merged/instances.jsonl
# The new pod had the same image, and so took over the runs of the deleted one.
[[ $(cat generate/cache-0/runs-v1/* | grep -o '"image":"[^"]*"' | sort -u | wc -l) == 1 ]]
[[ $(comm -12 <(sort <<<"$finished") <(ls -i generate/cache-0/runs-v1 | sort)) == "$(sort <<<"$finished")" ]]

submit 2 run generate-merged --agent oracle
join run
cmp whole-run/predictions.jsonl run-merged/predictions.jsonl
"$breakme" score whole run-merged --json | cmp - whole-scores.json

submit 2 verify generate-merged --rerun --sample 2
join verify
"$breakme" verify generate-merged --recorded verify-merged --json | cmp - whole-verification.json
echo 'the shards gave what one process gives'
