about: A gang that needs to sit by another pod starts when that pod arrives, and another when a running pod is given the label.
steps:
- nodes: [{name: a}, {name: b}]
- each: [cache, index]
  gang:
    name: by-$each
    spec: {minMember: 2}
    roles:
    - name: worker
      replicas: 2
      spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {serves: $each}}}]}}}
- expect: [{pods: role=worker, bound: 0, says: ".*against the pod's affinity.*"}]
- gang: {name: store, spec: {minMember: 1}, roles: [{name: server, replicas: 1, labels: {serves: cache}, spec: {nodeSelector: {kubernetes.io/hostname: b}}}]}
- expect: [{pods: gang=by-cache, bound: 2, within: [b]}, {pods: gang=by-index, bound: 0}]
- patch: {object: pods/store-server-0, with: {metadata: {labels: {serves: index}}}}
- expect: [{pods: gang=by-index, bound: 2, within: [b]}]
