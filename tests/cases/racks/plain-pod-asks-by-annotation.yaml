about: A pod with no PodGroup states its topology in annotations, and so is kept off a node that is in no rack.
steps:
- nodes: [{name: bare}]
- create:
    apiVersion: v1
    kind: Pod
    metadata: {name: plain, labels: {app: plain}, annotations: {volcano.sh/network-topology-mode: hard, volcano.sh/network-topology-highest-tier: "1"}}
    spec: {schedulerName: volcano, containers: [{name: main, image: example.test/idle}]}
- expect: [{pods: app=plain, says: '.*1 outside the network topology domain.*'}]
- nodes: [{name: racked, labels: {block: east, rack: one}}]
- expect: [{pods: app=plain, bound: 1, within: [racked]}]
