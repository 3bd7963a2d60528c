about: A gang goes only when its disruption budget allows all of it to, and the room is kept while it terminates.
kubelet: {holdTerminating: true}
steps:
- nodes: [{name: a, has: {cpu: 2}}]
- create: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 1000}
- create: {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: low}, spec: {minAvailable: 1, selector: {matchLabels: {gang: low}}}}
- gang: {name: low, spec: {minMember: 2}, roles: [{name: worker, replicas: 2, needs: {cpu: 1}}]}
- expect: [{pods: gang=low, running: 2}, {object: &budget poddisruptionbudgets.policy/low, path: .status.disruptionsAllowed, matches: "1"}]
- gang: {name: high, spec: {minMember: 2, priorityClassName: high}, roles: [{name: worker, replicas: 2, needs: {cpu: 1}}]}
- hold: [{pods: gang=low, running: 2}]
  seconds: 2
- patch: {object: *budget, with: {spec: {minAvailable: 0}}}
- expect:
  - {pods: gang=low, exist: 0}
  - {pods: gang=high, nominated: 2, says: 'Preempting: .*'}
  - {events: reason=Preempted, says: 'Pods are evicted for .*/high, .*'}
- gang: {name: thief, spec: {minMember: 1}, roles: [{name: worker, replicas: 1, needs: {cpu: 1}}]}
- pods: {match: gang=low, count: 1, become: Gone}
- hold: [{pods: gang=thief, bound: 0}]
  seconds: 1
- pods: {match: gang=low, become: Gone}
- expect: [{pods: gang=high, bound: 2}]
