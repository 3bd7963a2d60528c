# A cluster of one real node: containerd, kubelet, kube-proxy and the whole control plane, with no CRD.
# Source it inside new network, mount and PID namespaces, which nothing leaves and with which everything ends.

node_ip=10.88.0.1

# start NAME COMMAND... runs a part in the background.
start() { "${@:2}" >"$dir/$1.log" 2>&1 & }

isolate() {
  for path in /run /var/lib /var/log /usr/libexec; do mount -t tmpfs none $path; done
  # A kubelet sets these for the whole machine, so it gets copies.
  for setting in vm/{overcommit_memory,panic_on_oom} kernel/{panic,panic_on_oops,keys/root_maxkeys,keys/root_maxbytes}; do
    cp /proc/sys/$setting /run/ && mount --bind /run/${setting##*/} /proc/sys/$setting
  done
  mount --make-rshared /
  hostname node
  ip link set lo up
  ip link add cni0 type bridge
  ip address add $node_ip/24 dev cni0
  ip link set cni0 up
  ip route add default dev cni0
}

start_control_plane() {
  openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=kubernetes -keyout "$dir/key.pem" -out "$dir/cert.pem" \
    -addext "subjectAltName=IP:127.0.0.1,IP:$node_ip,IP:10.96.0.1" 2>/dev/null
  local token
  token=$(openssl rand -hex 16)
  echo "$token,admin,admin,system:masters" >"$dir/tokens.csv"
  export KUBECONFIG=$dir/kubeconfig KUBECACHEDIR=$dir/cache
  {
    kubectl config set-cluster node --server https://127.0.0.1:6443 --certificate-authority "$dir/cert.pem"
    kubectl config set-credentials admin --token "$token"
    kubectl config set-context node --cluster node --user admin
    kubectl config use-context node
  } >/dev/null

  start etcd muster-sandbox etcd --listen 127.0.0.1:2379 --data-dir "$dir/etcd"
  start kube-apiserver muster-sandbox kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address $node_ip \
    --tls-cert-file "$dir/cert.pem" --tls-private-key-file "$dir/key.pem" --token-auth-file "$dir/tokens.csv" \
    --service-account-issuer https://kubernetes --service-account-key-file "$dir/key.pem" --service-account-signing-key-file "$dir/key.pem" \
    --authorization-mode RBAC --enable-admission-plugins OwnerReferencesPermissionEnforcement \
    --service-cluster-ip-range 10.96.0.0/16 --kubelet-preferred-address-types InternalIP
  await "the API server is ready" kubectl get --raw /readyz
  start kube-controller-manager kube-controller-manager --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0 --root-ca-file "$dir/cert.pem"
  start kube-scheduler muster-sandbox kube-scheduler --feature-gates GenericWorkload=false
}

# start_node IMAGES takes an archive from `docker save`.
start_node() {
  mkdir "$dir/cni"
  for file in containerd.toml kubelet.yaml cni/bridge.conflist; do
    sed "s|\$dir|$dir|" "$here/config/${file#cni/}" >"$dir/$file"
  done
  start containerd containerd --config "$dir/containerd.toml"
  await "containerd has the images" ctr --address "$dir/containerd.sock" --namespace k8s.io images import "$1"
  start kubelet kubelet --config "$dir/kubelet.yaml" --kubeconfig "$KUBECONFIG" --root-dir "$dir/kubelet" --node-ip $node_ip
  start kube-proxy kube-proxy --kubeconfig "$KUBECONFIG" --proxy-mode iptables --masquerade-all --conntrack-max-per-core 0
  start dns serve_dns
  await "the node is Ready" kubectl wait --for condition=Ready node/node
}

# serve_dns has the names of Services and of their pods, as a cluster's DNS would.
serve_dns() {
  local records='{{range .items}}{{$meta := .metadata}}
    {{- if and .spec (ne .spec.clusterIP "None")}}{{.spec.clusterIP}} {{$meta.name}}.{{$meta.namespace}}.svc.cluster.local{{"\n"}}{{end}}
    {{- range .endpoints}}{{if .hostname}}{{index .addresses 0}} {{.hostname}}.{{index $meta.labels "kubernetes.io/service-name"}}.{{$meta.namespace}}.svc.cluster.local{{"\n"}}{{end}}{{end}}
  {{- end}}'
  touch "$dir/hosts"
  dnsmasq --no-daemon --no-resolv --no-hosts --local /#/ --listen-address $node_ip --addn-hosts "$dir/hosts" &
  while sleep 2; do
    kubectl get services,endpointslices --all-namespaces -o go-template="$records" >"$dir/hosts" && kill -HUP $!
  done
}
