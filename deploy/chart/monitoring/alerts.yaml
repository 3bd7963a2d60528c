# A Prometheus rule file, which the chart also wraps in a PrometheusRule.
groups:
- name: muster
  rules:
  - alert: MusterLogIsStale
    # A watcher that is catching up reports 0 for a moment, so both halves must last.
    expr: max(muster_log_staleness_seconds) > 60 or min(muster_log_synced) == 0
    for: 3m
    labels: {severity: critical}
    annotations:
      summary: Muster's log is behind the cluster, so new jobs wait. Running jobs are not affected.
      description: Look at the pods muster-nats and muster-watcher.
  - alert: MusterHasNoLeader
    # A service whose pods are all gone has no series left to be 0.
    expr: |
      (max by (component) (muster_leader) == 0
      or absent(muster_leader{component="watcher"})
      or absent(muster_leader{component="admission"})
      or absent(muster_leader{component="allocator"})
      or absent(muster_leader{component="gate"})
      or absent(muster_leader{component="jobs"}))
      unless on () max(muster_standstill) == 1
    for: 2m
    labels: {severity: critical}
    annotations:
      summary: "Muster's {{ $labels.component }} has no leader, so new jobs wait. Running jobs are not affected."
      description: "`muster status` and the logs of that service's pods say why."
  - alert: MusterHasAFault
    expr: max by (cause, subject) (muster_fault) == 1
    for: 1m
    labels: {severity: critical}
    annotations:
      summary: "Muster has the fault {{ $labels.cause }} ({{ $labels.subject }}), so new jobs may wait. Running jobs are not affected."
      description: "`muster status`, `muster doctor` and the process's /readyz have the error."
  - alert: MusterQuarantinesAJob
    # A quarantine ends every ten minutes, for another try.
    expr: max(max_over_time(muster_quarantined_objects[2m])) > 0
    labels: {severity: warning}
    annotations:
      summary: A fault in Muster keeps a job from being handled. Other jobs are not affected.
      description: "`muster status -A` names it. Please report the panic in the services' logs."
  - alert: MusterStandsStill
    expr: max(muster_standstill) == 1
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: Muster is paused, or Volcano is running, so Muster schedules nothing.
      description: "`muster doctor` says which."
  - alert: MusterAvoidsANode
    # While many are silent, the next alert speaks for all of those.
    expr: |
      max by (node, fault) (muster_suspect_node_end_timestamp_seconds{standing="avoided"})
      unless (max by (node, fault) (muster_suspect_node_end_timestamp_seconds{fault="Unreachable"}) and on () max(muster_nodes_silent_together) > 0)
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: "Muster sends no new pods to {{ $labels.node }}, for the fault {{ $labels.fault }}."
      description: "`muster status` says why, and until when. Once it is mended, run `muster clear-faults {{ $labels.node }}`."
  - alert: MusterSuspectsTheNetwork
    expr: max(muster_nodes_silent_together) > 0
    for: 1m
    labels: {severity: critical}
    annotations:
      summary: "{{ $value }} nodes fell silent together. Muster sends them no new pods, and replaces none that they have."
      description: "Look at the network between them and the API server. `muster status` lists them."
  - alert: MusterDiskIsFull
    # A server that has turned its store off reports 0 for both.
    expr: muster_nats_free_bytes <= 0.15 * (muster_nats_free_bytes + muster_nats_used_bytes)
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: "{{ $labels.pod }} has {{ $value | humanize1024 }}B left for Muster's log. With none left, new jobs wait."
      description: Free the disk, or raise nats.storage.size.
  - alert: MusterWritesFail
    expr: sum by (verb) (rate(muster_writes_total{result="error"}[5m])) > 0 unless sum by (verb) (rate(muster_writes_total{result="ok"}[5m])) > 0
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: "Kubernetes refuses every {{ $labels.verb }} that Muster tries."
      description: The logs of Muster's services have the API server's answer.
