# NATS, Muster's services and the page. `make up` builds the images and adds a cluster:
# compose.override.yaml has the sandbox, and own-cluster.yaml takes yours.

x-container: &container
  image: muster:compose
  pull_policy: never
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: on-failure

x-service: &service
  <<: *container
  environment:
    KUBECONFIG: /cluster/kubeconfig
    MUSTER_NATS_URL: tls://nats:4222?certificates=/credentials
  depends_on:
    nats: &healthy {condition: service_healthy}

# A check starts a process, which is why it is no more frequent.
x-health: &health {interval: 5s, timeout: 10s, start_period: 2m}

services:
  credentials:
    <<: *container
    command: [credentials, --dir=/credentials, --hosts=nats]
    # New volumes belong to root. The other containers read by their group.
    user: "0:65532"
    network_mode: none
    volumes:
    - authority:/credentials/authority
    - server-certificate:/credentials/server
    - reader-certificate:/credentials/reader
    - watcher-certificate:/credentials/watcher
    - gang-admission-certificate:/credentials/gang-admission
    - allocator-certificate:/credentials/allocator
    - launcher-gate-certificate:/credentials/launcher-gate
    - job-controller-certificate:/credentials/job-controller
    healthcheck:
      <<: *health
      test: [CMD, /muster, probe, "file:///credentials/watcher/tls.key"] # the last to be issued

  nats:
    <<: *container
    command: [nats, "--listen=:4222", --certificates=/credentials, --data-dir=/data, "--health-listen=127.0.0.1:8080"]
    volumes: ["server-certificate:/credentials:ro", "log:/data"]
    depends_on:
      credentials: *healthy
    healthcheck:
      <<: *health
      test: [CMD, /muster, probe, "http://127.0.0.1:8080/readyz"]

  # The health ports differ because own-cluster.yaml puts the services on one network interface.
  watcher:
    <<: *service
    command: [watcher, "--health-listen=127.0.0.1:8581"]
    volumes: ["watcher-certificate:/credentials:ro"]
    healthcheck:
      <<: *health
      test: [CMD, /muster, probe, "http://127.0.0.1:8581/readyz"]

  gang-admission:
    <<: *service
    command: [gang-admission, "--health-listen=127.0.0.1:8582"]
    volumes: ["gang-admission-certificate:/credentials:ro"]
    healthcheck:
      <<: *health
      test: [CMD, /muster, probe, "http://127.0.0.1:8582/readyz"]

  allocator:
    <<: *service
    command: [allocator, "--health-listen=127.0.0.1:8583"]
    volumes: ["allocator-certificate:/credentials:ro"]
    healthcheck:
      <<: *health
      test: [CMD, /muster, probe, "http://127.0.0.1:8583/readyz"]

  launcher-gate:
    <<: *service
    command: [launcher-gate, "--health-listen=127.0.0.1:8584"]
    volumes: ["launcher-gate-certificate:/credentials:ro"]
    healthcheck:
      <<: *health
      test: [CMD, /muster, probe, "http://127.0.0.1:8584/readyz"]

  job-controller:
    <<: *service
    command: [job-controller, "--health-listen=127.0.0.1:8585"]
    volumes: ["job-controller-certificate:/credentials:ro"]
    healthcheck:
      <<: *health
      test: [CMD, /muster, probe, "http://127.0.0.1:8585/readyz"]

  ui:
    <<: *container
    command: [ui, "--listen=:8080"]
    environment:
      MUSTER_NATS_URL: tls://nats:4222?certificates=/credentials
    volumes: ["reader-certificate:/credentials:ro"]
    ports: ["127.0.0.1:${MUSTER_UI_PORT:-8080}:8080"]
    # So `up` returns only when Muster is ready.
    depends_on: {watcher: *healthy, gang-admission: *healthy, allocator: *healthy, launcher-gate: *healthy, job-controller: *healthy}

volumes:
  log:
  authority:
  server-certificate:
  reader-certificate:
  watcher-certificate:
  gang-admission-certificate:
  allocator-certificate:
  launcher-gate-certificate:
  job-controller-certificate:
