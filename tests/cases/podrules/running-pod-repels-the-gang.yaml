about: The anti-affinity of another scheduler's pod keeps a gang out of its zone until it goes.
steps:
- nodes: [{name: a, count: 2, labels: {zone: a}}]
- create:
    apiVersion: v1
    kind: Pod
    metadata: {name: loner}
    spec:
      nodeName: a-0
      containers: [{name: main, image: example.test/idle}]
      affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {role: worker}}}]}}
- gang: {name: g, spec: {minMember: 2}, roles: [{name: worker, replicas: 2}]}
- expect: [{pods: gang=g, bound: 0, says: ".*2 against another pod's anti-affinity on zone.*"}]
- delete: pods/loner
- expect: [{pods: gang=g, bound: 2}]
