about: Gangs wait under a capability that cannot be read, and are told. Other faults of a queue stop only its own gangs.
steps:
- nodes: [{name: a}]
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: dept}, spec: {capability: {cpu: "1e9.5"}}}
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: lab}, spec: {parent: dept}}
- gang: {name: own, spec: {minMember: 1, queue: dept}, roles: &one [{name: worker, replicas: 1, needs: {cpu: 1}}]}
- gang: {name: below, spec: {minMember: 1, queue: lab}, roles: *one}
- gang: {name: fine, spec: {minMember: 1}, roles: *one}
- expect:
  - {pods: gang=fine, bound: 1}
  - {pods: 'gang in (own,below)', bound: 0, says: 'InvalidObject: Queue "dept" cannot be used .* spec.capability.cpu: Invalid value: "1e9.5".*'}
  - {object: &dept queues.scheduling.volcano.sh/dept, path: .status.state, matches: Open}
- patch: {object: *dept, with: {spec: {capability: {cpu: 2}, deserved: {cpu: "1e999999999"}}}}
- expect: [{pods: gang=below, bound: 1}, {pods: gang=own, bound: 0, says: 'InvalidObject: .*spec.deserved.cpu.*'}]
- patch: {object: *dept, with: {spec: {deserved: null}}}
- expect: [{pods: gang=own, bound: 1}]
