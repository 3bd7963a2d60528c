about: A queue takes back what it deserves from one that has borrowed it, and no more.
steps:
- nodes: [{name: a, has: {nvidia.com/gpu: 4}}]
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: red}, spec: {weight: 1, deserved: {nvidia.com/gpu: 1}}}
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: blue}, spec: {weight: 1, deserved: {nvidia.com/gpu: 3}}}
- gang: {name: red, spec: {minMember: 1, queue: red}, roles: &four [{name: worker, replicas: 4, needs: {nvidia.com/gpu: 1}}]}
- expect: [{pods: gang=red, running: 4}]
- gang: {name: blue, spec: {minMember: 1, queue: blue}, roles: *four}
- expect: &shared [{pods: gang=blue, bound: 3}, {pods: gang=red, exist: 1}]
- hold: *shared
  seconds: 2
