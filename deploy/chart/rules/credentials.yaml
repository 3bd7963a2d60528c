namespace:
- apiGroups: [""]
  resources: [secrets]
  resourceNames:
  - muster-nats-authority
  - muster-nats-server
  - muster-nats-reader
  - muster-nats-watcher
  - muster-nats-gang-admission
  - muster-nats-allocator
  - muster-nats-launcher-gate
  - muster-nats-job-controller
  verbs: [get, update]
