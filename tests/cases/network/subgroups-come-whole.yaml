about: A gang waits for as many whole subgroups as its policy needs, and a further one starts only when all of it fits.
steps:
- nodes: [{name: gpu, count: 5, has: {nvidia.com/gpu: 1}}]
- gang:
    name: g
    spec:
      minMember: 2
      subGroupPolicy: [{name: stage, subGroupSize: 2, minSubGroups: 2, labelSelector: {matchLabels: {role: worker}}, matchLabelKeys: [part]}]
    roles:
    - {name: worker, replicas: 2, from: 0, labels: {part: one}, needs: {nvidia.com/gpu: 1}}
    - {name: worker, replicas: 1, from: 2, labels: {part: two}, needs: {nvidia.com/gpu: 1}}
- expect: [{pods: gang=g, bound: 0, says: 'TooFewSubgroups: Only 1 of the 2 subgroups that policy "stage" needs .*'}]
- gang:
    name: g
    roles:
    - {name: worker, replicas: 1, from: 3, labels: {part: two}, needs: {nvidia.com/gpu: 1}}
    - {name: worker, replicas: 2, from: 4, labels: {part: three}, needs: {nvidia.com/gpu: 1}}
- expect:
  - {pods: 'part in (one, two)', bound: 4}
  - {pods: part=three, bound: 0, says: '.*1 with room, but not for a whole subgroup.*'}
- nodes: [{name: more, has: {nvidia.com/gpu: 1}}]
- expect: [{pods: gang=g, bound: 6}]
