about: One set with twice the replicas that fit keeps half of them whole, through the loss of a worker and of all leaders. New nodes complete it, and a rolling update gets through a full cluster.
steps:
- nodes: [{name: a, count: 4, has: {nvidia.com/gpu: 8}}]
- create:
    apiVersion: leaderworkerset.x-k8s.io/v1
    kind: LeaderWorkerSet
    metadata: {name: chat}
    spec:
      replicas: 4
      startupPolicy: LeaderReady
      leaderWorkerTemplate:
        size: 2
        workerTemplate:
          spec: {schedulerName: volcano, containers: [{name: main, image: example.test/idle, resources: {limits: {nvidia.com/gpu: 8}}}]}
- expect: &half
  - {pods: leaderworkerset.sigs.k8s.io/worker-index=0, exist: 4, running: 2}
  - {pods: leaderworkerset.sigs.k8s.io/worker-index=1, exist: 2, running: 2}
  - {object: leaderworkersets.leaderworkerset.x-k8s.io/chat, path: .status.readyReplicas, matches: "2"}
# The controller makes the whole replica anew, and its PodGroup too, under the same name.
- pods: {match: leaderworkerset.sigs.k8s.io/worker-index=1, count: 1, become: Terminating}
- expect: [{events: reason=RecreateGroup}]
- expect: *half
- pods: {match: leaderworkerset.sigs.k8s.io/worker-index=0, become: Terminating}
- {expect: *half, seconds: 20}
- nodes: [{name: b, count: 4, has: {nvidia.com/gpu: 8}}]
- expect: [{pods: leaderworkerset.sigs.k8s.io/name=chat, running: 8}]
- patch:
    object: leaderworkersets.leaderworkerset.x-k8s.io/chat
    with: {spec: {leaderWorkerTemplate: {workerTemplate: {metadata: {labels: {version: new}}}}}}
- expect: [{pods: version=new, running: 8}]
  seconds: 60
