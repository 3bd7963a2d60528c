about: A PodGroup with a value that its CRD admits and Go refuses is told which. Others run, and so does it once mended.
steps:
- nodes: [{name: a}]
- gang: {name: typo, spec: {minMember: 1, minResources: {memory: "1e9.5"}}, roles: &one [{name: worker, replicas: 1, needs: {cpu: 1}}]}
- gang: {name: slow, spec: {minMember: 1, minResources: {cpu: "1e-999999999"}}, roles: *one}
- gang: {name: fine, spec: {minMember: 1}, roles: *one}
- expect:
  - {pods: gang=fine, bound: 1}
  - {group: typo, phase: Pending, says: 'Unschedulable: PodGroup "typo" cannot be used .* spec.minResources.memory: Invalid value: "1e9.5".*'}
  - {pods: gang=typo, bound: 0, says: 'InvalidObject: .*spec.minResources.memory: Invalid value: "1e9.5".*'}
  - {pods: gang=slow, bound: 0, says: 'InvalidObject: .*spec.minResources.cpu: Invalid value: "1e-999999999".*'}
- patch: {object: podgroups.scheduling.volcano.sh/typo, with: {spec: {minResources: {memory: 1e9}}}}
- expect: [{pods: gang=typo, bound: 1}]
