# In place of compose.override.yaml: schedules the cluster of the kubeconfig MUSTER_CLUSTER, with that user's rights.
# The services share this machine's network, so they reach whatever kubectl reaches, and the API server can call their webhooks.

x-client: &client
  network_mode: host
  # The owner of the kubeconfig, and the group of the certificates.
  user: "${MUSTER_UID:?the owner of the kubeconfig}:65532"
  volumes: ["${MUSTER_CLUSTER:?the absolute path of a kubeconfig}:/cluster/kubeconfig:ro"]
  environment:
    KUBECONFIG: /cluster/kubeconfig
    MUSTER_NATS_URL: tls://127.0.0.1:${MUSTER_NATS_PORT:-4222}?certificates=/credentials

x-service: &service
  <<: *client
  depends_on:
    install-crds: {condition: service_completed_successfully}

services:
  install-crds:
    <<: *client
    image: muster:compose
    pull_policy: never
    command: [install-crds]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  nats:
    ports: ["127.0.0.1:${MUSTER_NATS_PORT:-4222}:4222"]

  watcher: *service
  gang-admission: *service
  allocator: *service
  launcher-gate: *service
  job-controller:
    <<: *service
    command: [job-controller, "--health-listen=127.0.0.1:8585", --run-kinds=auto]
