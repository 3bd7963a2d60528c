about: Taints and cordons keep off the pods that do not tolerate them, and lifting either wakes a gang.
steps:
- nodes:
  - {name: tainted, has: {cpu: 2}, spec: {taints: [{key: team, value: vision, effect: NoSchedule}]}}
  - {name: cordoned, has: {cpu: 1}, spec: {unschedulable: true}}
- gang: {name: plain, spec: {minMember: 1}, roles: [{name: worker, replicas: 2, needs: {cpu: 1}}]}
- gang: {name: tolerant, spec: {minMember: 1}, roles: [{name: worker, replicas: 1, needs: {cpu: 1}, spec: {tolerations: [{key: team, value: vision}]}}]}
- expect:
  - {pods: gang=tolerant, bound: 1, within: [tainted]}
  - {pods: gang=plain, bound: 0, says: 'Unschedulable: .*2 nodes: 1 cordoned, 1 with the untolerated taint team.'}
- patch: {object: nodes/cordoned, with: {spec: {unschedulable: false}}}
- expect: [{pods: gang=plain, bound: 1, within: [cordoned]}]
- patch: {object: nodes/tainted, with: {spec: {taints: null}}}
- expect: [{pods: gang=plain, bound: 2}]
