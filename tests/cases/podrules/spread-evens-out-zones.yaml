about: A hard spread allows one zone to lead by one pod, so the gang waits until the small zone grows.
steps:
- nodes: [{name: a, has: {cpu: 8}, labels: {zone: a}}, {name: b, has: {cpu: 1}, labels: {zone: b}}]
- gang:
    name: g
    spec: {minMember: 4}
    roles:
    - name: worker
      replicas: 4
      needs: {cpu: 1}
      spec: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {gang: g}}}]}
- expect: [{pods: gang=g, bound: 0, says: '.*room for 3 of the 4.*1 against the topology spread over zone.*'}]
- nodes: [{name: c, has: {cpu: 1}, labels: {zone: b}}]
- expect: [{pods: gang=g, bound: 4, spread: 3}]
