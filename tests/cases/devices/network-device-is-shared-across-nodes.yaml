about: A claim for a device that every node reaches is allocated once and reserved for every member.
steps:
- nodes: [{name: gpu, count: 4, has: {cpu: 2}}]
- create: {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {selectors: [{cel: {expression: 'device.driver == "gpu.example.test"'}}]}}
- create:
    apiVersion: resource.k8s.io/v1
    kind: ResourceSlice
    metadata: {name: fabric}
    spec: {driver: gpu.example.test, allNodes: true, pool: {name: fabric, generation: 1, resourceSliceCount: 1}, devices: [{name: channel}]}
- create: {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: ours}, spec: {devices: {requests: [{name: link, exactly: {deviceClassName: gpu}}]}}}
- gang: {name: g, spec: {minMember: 8}, roles: [{name: worker, replicas: 8, needs: {cpu: 1}, spec: {resourceClaims: [{name: link, resourceClaimName: ours}]}}]}
- expect:
  - {pods: gang=g, bound: 8, spread: 4}
  - {object: resourceclaims.resource.k8s.io/ours, path: '.status.reservedFor[*].name', distinct: 8}
