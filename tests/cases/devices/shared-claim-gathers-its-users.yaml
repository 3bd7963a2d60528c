about: Members that share a claim for a node's device all go to a node that holds them all.
steps:
- nodes: [{name: small, has: {cpu: 2}}, {name: large, has: {cpu: 4}}]
- create: {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {selectors: [{cel: {expression: 'device.driver == "gpu.example.test"'}}]}}
- each: [small, large]
  create:
    apiVersion: resource.k8s.io/v1
    kind: ResourceSlice
    metadata: {name: $each}
    spec:
      driver: gpu.example.test
      nodeName: $each
      pool: {name: $each, generation: 1, resourceSliceCount: 1}
      devices: [{name: $each}]
- create: {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: ours}, spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}
- gang: {name: g, spec: {minMember: 3}, roles: [{name: worker, replicas: 3, needs: {cpu: 1}, spec: &uses {resourceClaims: [{name: gpu, resourceClaimName: ours}]}}]}
- expect: [{pods: gang=g, bound: 3, within: [large]}, {object: resourceclaims.resource.k8s.io, path: '.items[*].status.allocation.devices.results[*].device', matches: large}]
- gang: {name: g, roles: [{name: late, replicas: 2, needs: {cpu: 1}, spec: *uses}]}
- expect:
  - {pods: gang=g, bound: 4, within: [large], says: '.*1 out of reach of an allocated device.*'}
  - {object: resourceclaims.resource.k8s.io/ours, path: '.status.reservedFor[*].name', distinct: 4}
