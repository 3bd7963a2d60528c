# The sandbox cluster, in which each service has the chart's RBAC rules. Compose reads this file by default.

x-sandbox-first: &sandbox-first
  sandbox: {condition: service_healthy}

services:
  sandbox:
    image: muster-sandbox:compose
    pull_policy: never
    command: [--dir=/sandbox, "--serve-as=sandbox:${MUSTER_API_PORT:-6550}", "--nodes=${MUSTER_NODES:-4}"]
    # New volumes belong to root. The other containers read by their group.
    user: "0:65532"
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ports: ["127.0.0.1:${MUSTER_API_PORT:-6550}:${MUSTER_API_PORT:-6550}"]
    volumes:
    - sandbox:/sandbox
    - watcher-account:/sandbox/accounts/watcher
    - gang-admission-account:/sandbox/accounts/gang-admission
    - allocator-account:/sandbox/accounts/allocator
    - launcher-gate-account:/sandbox/accounts/launcher-gate
    - job-controller-account:/sandbox/accounts/job-controller
    healthcheck:
      test: [CMD, /muster, probe, "file:///sandbox/env"]
      interval: 5s
      timeout: 10s
      start_period: 3m

  watcher: {volumes: ["watcher-account:/cluster:ro"], depends_on: *sandbox-first}
  gang-admission: {volumes: ["gang-admission-account:/cluster:ro"], depends_on: *sandbox-first}
  allocator: {volumes: ["allocator-account:/cluster:ro"], depends_on: *sandbox-first}
  launcher-gate: {volumes: ["launcher-gate-account:/cluster:ro"], depends_on: *sandbox-first}
  job-controller: {volumes: ["job-controller-account:/cluster:ro"], depends_on: *sandbox-first}

volumes:
  sandbox:
  watcher-account:
  gang-admission-account:
  allocator-account:
  launcher-gate-account:
  job-controller-account:
