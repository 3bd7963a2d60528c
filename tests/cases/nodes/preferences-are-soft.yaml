about: A preferred affinity and a PreferNoSchedule taint steer a pod, and give way when there is no choice.
steps:
- nodes:
  - {name: a-avoided, has: {cpu: 1}, spec: {taints: [{key: spot, effect: PreferNoSchedule}]}}
  - {name: b-plain, has: {cpu: 1}}
  - {name: c-preferred, has: {cpu: 1}, labels: {disk: ssd}}
- gang:
    name: first
    spec: {minMember: 1}
    roles: &picky
    - name: worker
      replicas: 1
      needs: {cpu: 1}
      spec: {affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 10, preference: {matchExpressions: [{key: disk, operator: Exists}]}}]}}}
- expect: [{pods: gang=first, bound: 1, within: [c-preferred]}]
- gang: {name: second, spec: {minMember: 1}, roles: *picky}
- expect: [{pods: gang=second, bound: 1, within: [b-plain]}]
- gang: {name: third, spec: {minMember: 1}, roles: *picky}
- expect: [{pods: gang=third, bound: 1, within: [a-avoided]}]
