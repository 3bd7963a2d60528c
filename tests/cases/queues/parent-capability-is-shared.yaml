about: A parent's capability bounds its children together, and its status sums theirs.
steps:
- nodes: [{name: a}]
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: lab}, spec: {weight: 1, capability: {cpu: 4}}}
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: vision}, spec: {weight: 1, parent: lab}}
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: speech}, spec: {weight: 1, parent: lab, capability: {cpu: 8}}}
- gang: {name: first, spec: {minMember: 1, queue: vision}, roles: &three [{name: worker, replicas: 1, needs: {cpu: 3}}]}
- expect: [{pods: gang=first, running: 1}, {object: queues.scheduling.volcano.sh/lab, path: .status.allocated.cpu, matches: "3"}]
- gang: {name: second, spec: {minMember: 1, queue: speech, minResources: {cpu: 3}}, roles: *three}
- expect:
  - {group: second, phase: Pending}
  - {pods: gang=second, bound: 0, says: 'OverQuota: It needs 3 cpu, but queue "lab" has 1 left of its capability of 4.'}
- pods: {match: gang=first, become: Succeeded}
- expect: [{pods: gang=second, bound: 1}]
