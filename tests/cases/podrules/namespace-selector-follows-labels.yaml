about: Affinity to pods of selected namespaces is met when their namespace gets the label.
steps:
- nodes: [{name: a}, {name: b}]
- create: {apiVersion: v1, kind: Namespace, metadata: {name: $namespace-caches}}
- create: {apiVersion: v1, kind: ServiceAccount, metadata: {name: cache, namespace: $namespace-caches}}
- create:
    apiVersion: v1
    kind: Pod
    metadata: {name: cache, namespace: $namespace-caches, labels: {app: cache}}
    spec: {nodeName: b, serviceAccountName: cache, containers: [{name: main, image: example.test/idle}]}
- gang:
    name: g
    spec: {minMember: 2}
    roles:
    - name: worker
      replicas: 2
      spec:
        affinity:
          podAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: cache}}, namespaceSelector: {matchLabels: {team: data}}}
- expect: [{pods: gang=g, bound: 0, says: ".*2 against the pod's affinity.*"}]
- patch: {object: namespaces/$namespace-caches, with: {metadata: {labels: {team: data}}}}
- expect: [{pods: gang=g, bound: 2, within: [b]}]
