# The life of a release, on the cluster of cluster.sh.

export HELM_NAMESPACE=muster-system
chart=$here/../../deploy/chart

deploy() { helm upgrade --install muster "$chart" --wait --timeout 10m "$@" | grep STATUS; }

# containers NAMESPACE prints a line for each running pod, which differs after any restart.
containers() {
  kubectl get pods --namespace "$1" --field-selector status.phase=Running \
    -o jsonpath='{range .items[*]}{.metadata.uid} {.metadata.deletionTimestamp} {.status.containerStatuses[*].containerID} {.status.containerStatuses[*].state}{"\n"}{end}'
}

all_run() { (($(containers "$1" | grep -c '"running"') == 10)); }

run_jobs() {
  kubectl create namespace "$1"
  kubectl apply --namespace "$1" -f "$here/jobs.yaml" >/dev/null
  await "every kind of job runs in $1" all_run "$1"
}

# new_jobs_run NAMESPACE leaves no pod behind.
new_jobs_run() {
  run_jobs "$1"
  kubectl delete namespace "$1" --wait=false
}

undisturbed() {
  diff "$dir/containers" <(containers training)
  echo "ok   no pod of the first jobs has restarted"
}

# The tools find the log from the kubeconfig alone, through a port-forward.
log_replays() { muster export | muster replay --verify -; }

first_record() { muster export >"$dir/export" && grep -m1 '"subject"' "$dir/export"; }

add_volume() {
  mkdir --mode 777 "$dir/$1"
  kubectl create -f - <<<"---
    {apiVersion: v1, kind: PersistentVolume, metadata: {name: $1},
    spec: {capacity: {storage: 10Gi}, accessModes: [ReadWriteOnce], hostPath: {path: $dir/$1}}}"
}

# These two fail if kubectl does, since its silence would otherwise pass for a clean result.
nothing_denied() {
  kubectl --namespace muster-system logs --selector app.kubernetes.io/name=muster --prefix --tail -1 >"$dir/said" &&
    ! grep -E 'forbidden: User|Permissions Violation' "$dir/said"
}

nothing_left() {
  kubectl get mutatingwebhookconfigurations,validatingwebhookconfigurations,clusterroles,clusterrolebindings -o name >"$dir/cluster-wide" &&
    kubectl --namespace muster-system get all,secrets,leases,roles,networkpolicies -o name >"$dir/namespaced" &&
    ! grep muster "$dir/cluster-wide" && ! grep . "$dir/namespaced"
}

kubectl create namespace muster-system
kubectl label namespace muster-system pod-security.kubernetes.io/enforce=restricted

echo "--- Install on an empty cluster"
deploy --set image.tag=node-test
run_jobs training
containers training >"$dir/containers"
log_replays
ln -s "$(command -v muster)" "$dir/kubectl-muster"
kubectl --namespace muster-system create rolebinding log-readers --role muster-log-reader --serviceaccount training:default
cp "$KUBECONFIG" "$dir/reader.kubeconfig"
kubectl --kubeconfig "$dir/reader.kubeconfig" config set-credentials admin --token "$(kubectl --namespace training create token default)"
PATH=$dir:$PATH KUBECONFIG=$dir/reader.kubeconfig kubectl muster status --all-namespaces --log-namespace muster-system
await "no service was denied a request" nothing_denied

echo "--- Replace every certificate and their authority"
kubectl --namespace muster-system patch secret muster-nats-authority --patch '{"data": null}'
kubectl --namespace muster-system rollout restart deployment muster-credentials
kubectl --namespace muster-system rollout status deployment muster-credentials
await "the log can be read with the new certificates" log_replays

echo "--- Upgrade, which replaces every pod of Muster and of NATS"
before=$(first_record)
deploy --set image.tag=node-test-next
undisturbed
[[ $(first_record) == "$before" ]]
echo "ok   the log has outlived its servers"
new_jobs_run after-upgrade
log_replays

echo "--- Uninstall"
helm uninstall muster --wait --timeout 10m
await "nothing of Muster is left" nothing_left
undisturbed

echo "--- Install under the running jobs, by way of shadow mode"
deploy --set image.tag=node-test --set shadow=true
deploy --set image.tag=node-test --set shadow=false --set nats.replicas=1 --set services.defaults.replicas=1
new_jobs_run after-install
undisturbed

echo "--- Grow NATS, and give it volumes"
for server in 0 1 2; do add_volume log-$server; done
deploy --reuse-values --set nats.replicas=3 --set nats.storage.persistent=true
new_jobs_run after-growing
undisturbed
log_replays
