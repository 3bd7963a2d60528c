about: A gang that loses a member while its devices attach gives them all back, and the next gang gets them.
steps:
- nodes: [{name: a}]
- create: {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {selectors: [{cel: {expression: 'device.driver == "gpu.example.test"'}}]}}
- create:
    apiVersion: resource.k8s.io/v1
    kind: ResourceSlice
    metadata: {name: a}
    spec:
      driver: gpu.example.test
      nodeName: a
      pool: {name: a, generation: 1, resourceSliceCount: 1}
      devices:
      - {name: gpu-0, bindsToNode: true, bindingConditions: [Attached], bindingFailureConditions: [Broken]}
      - {name: gpu-1, bindsToNode: true, bindingConditions: [Attached], bindingFailureConditions: [Broken]}
- create:
    apiVersion: resource.k8s.io/v1
    kind: ResourceClaimTemplate
    metadata: {name: gpu}
    spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}
- gang: {name: g, spec: {minMember: 2}, roles: [{name: worker, replicas: 2, spec: {resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]}}]}
- expect: [{pods: gang=g, nominated: 2}, {object: resourceclaims.resource.k8s.io, path: '.items[*].status.allocation.devices.results[*].device', distinct: 2}]
- gang: {name: next, spec: {minMember: 2}, roles: [{name: worker, replicas: 2, spec: {resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]}}]}
- expect: [{pods: gang=next, says: .*without free devices.*}]
- pods: {match: gang=g, count: 1, become: Gone}
- expect:
  - {object: resourceclaims.resource.k8s.io, path: '.items[*].status.reservedFor[*].name', matches: next-worker-0 next-worker-1}
  - {pods: gang=g, nominated: 0, says: 'TooFewPods: .*'}
  - {pods: gang=next, nominated: 2}
- delete: podgroups.scheduling.volcano.sh/next
- expect: [{object: resourceclaims.resource.k8s.io, path: '.items[*].status.allocation.devices.results[*].device', distinct: 0}, {pods: gang=next, nominated: 0}]
