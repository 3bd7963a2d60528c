image:
  # Build it with `make image`, and push it to where your nodes can pull it.
  repository: muster
  # By default, the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# The Kubeflow kinds that Muster runs itself, as in [MPIJob, PyTorchJob]. Volcano Jobs always run.
# "auto" means those whose CRD Muster installed, which no operator can have owned.
runKinds: auto
# The image, with sh and nslookup, in which a PyTorchJob's workers wait for their master. By default, alpine:3.10.
pytorchInitImage: ""
# Install the CRDs that the cluster lacks. None is ever changed or removed.
installCRDs: true
# Run only one read-only process, which reports where Muster would decide otherwise than Volcano.
shadow: false

# Further values of schedulerName that Muster answers to, beside volcano.
schedulerNames: []
# Node labels, widest first, that describe the network if the cluster has no HyperNodes.
topologyLabels: []
# Let gangs preempt and reclaim.
evict: false
# Durations, such as 10m, for the flags of the same names. Empty leaves the flag's default.
holdAfter: ""
minRunTime: ""
releaseBrokenAfter: ""
replaceAfter: ""
# The types of node conditions that mean a fault. null leaves the flag's default, and [] means none.
badConditions: null

# Each service takes these settings from `defaults`, unless it has its own.
services:
  defaults:
    # One leads, and the others stand by.
    replicas: 2
    # No limit, since memory grows with the cluster.
    resources:
      requests: {cpu: 100m, memory: 256Mi}
    # Such as OTEL_EXPORTER_OTLP_ENDPOINT, in the form of a container's env.
    env: []
    extraArgs: []
    # Rules to add to the service's ClusterRole.
    extraRules: []
  watcher: {}
  gang-admission: {}
  allocator: {}
  launcher-gate: {}
  job-controller: {}

# How the API server reaches launcher-gate and job-controller. `muster doctor` checks that it does.
webhooks:
  # The firewall of a private GKE cluster lets it reach pods only on 443 and 10250.
  port: 9443
  # For an API server that cannot reach pods at all, as on EKS with an overlay network.
  # The two services then take `port` and the next three on their nodes.
  hostNetwork: false

# Have the API server queue Muster's requests apart from those of tenants.
flowControl: true

# A change of `replicas`, or of persistent storage, starts a new log. No job notices.
nats:
  # The servers that keep the log: 1, 3 or 5. With `external`, the replicas of the stream.
  replicas: 3
  resources:
    requests: {cpu: 100m, memory: 256Mi}
  # By default, that of the other pods.
  priorityClassName: ""
  storage:
    # The most that the log may take on each server. On a node's disk, the server requests this much
    # ephemeral-storage, unless `resources` states an amount.
    size: 10Gi
    # Keep the log in PersistentVolumeClaims, rather than on the nodes' disks.
    persistent: false
    # By default, the cluster's default class.
    className: ""
  # A certificate is replaced when half of this is left.
  certificateLifetime: 720h
  external:
    # Use this NATS, and run none. Each service has your Secret muster-nats-SERVICE at /credentials,
    # as in tls://nats.example:4222?certificates=/credentials
    url: ""

networkPolicy:
  enabled: true
  # Who may scrape metrics.
  metricsFrom:
  - namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: monitoring}
  # Who may call the webhooks. Empty means anybody, since the API server's address differs in every cluster.
  webhooksFrom: []
  apiServerPorts: [443, 6443, 8443]
  # More egress rules for the services, such as to a collector of traces.
  extraEgress: []

monitoring:
  # These two need the CRDs of the Prometheus operator.
  serviceMonitor: false
  alerts: false
  # A ConfigMap that Grafana's sidecar picks up.
  dashboard: false
  # Labels for all three, by which your Prometheus selects them.
  labels: {}

# For all of Muster's pods.
nodeSelector: {}
tolerations: []
# By default the chart's own, muster-critical, which is above all jobs and preempts none.
priorityClassName: ""
podAnnotations: {}
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
# Leave out those three IDs, for a platform that assigns them. "auto" means on OpenShift.
assignedUserIDs: auto
