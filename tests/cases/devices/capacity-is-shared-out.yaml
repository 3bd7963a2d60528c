about: Members draw on one device's capacity, each with a share of its own, until it is used up.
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
      devices: [{name: gpu-0, allowMultipleAllocations: true, capacity: {memory: {value: 40Gi}}}]
- create:
    apiVersion: resource.k8s.io/v1
    kind: ResourceClaimTemplate
    metadata: {name: gpu}
    spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu, capacity: {requests: {memory: 10Gi}}}}]}}}
- gang: {name: g, spec: {minMember: 3}, roles: [{name: worker, replicas: 3, spec: {resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]}}]}
- expect:
  - {pods: gang=g, running: 3}
  - {object: resourceclaims.resource.k8s.io, path: '.items[*].status.allocation.devices.results[*].shareID', distinct: 3}
- gang: {name: next, spec: {minMember: 2}, roles: [{name: worker, replicas: 2, spec: {resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]}}]}
- expect: [{pods: gang=next, bound: 0, says: '.*room for 1 of the 2.*without free devices.*'}]
- pods: {match: gang=g, become: Succeeded, count: 1}
- expect: [{pods: gang=next, bound: 2}]
