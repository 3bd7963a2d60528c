about: Each role goes where its selector or affinity allows, and a new label on a node wakes the gang.
steps:
- nodes: [{name: a, labels: {disk: ssd, generation: "3"}}, {name: b, labels: {generation: "5"}}, {name: c}]
- gang:
    name: g
    spec: {minMember: 4}
    roles:
    - {name: reader, replicas: 1, spec: {nodeSelector: {disk: ssd}}}
    - name: modern
      replicas: 1
      spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: generation, operator: Gt, values: ["4"]}]}]}}}}
    - name: pinned
      replicas: 1
      spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [c]}]}]}}}}
    - {name: zoned, replicas: 1, spec: {nodeSelector: {zone: east}}}
- expect: [{pods: gang=g, bound: 0, says: 'Unschedulable: .*role "zoned".*3 not matching the node selector or affinity.'}]
- patch: {object: nodes/b, with: {metadata: {labels: {zone: east}}}}
- expect:
  - {pods: role=reader, bound: 1, within: [a]}
  - {pods: 'role in (modern, zoned)', bound: 2, within: [b]}
  - {pods: role=pinned, bound: 1, within: [c]}
