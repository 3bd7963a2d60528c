about: When a device reports a failure, its claim is freed and allocated again on another node.
steps:
- nodes: [{name: a}, {name: b}]
- create: {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {selectors: [{cel: {expression: 'device.driver == "gpu.example.test"'}}]}}
- create:
    apiVersion: resource.k8s.io/v1
    kind: ResourceSlice
    metadata: {name: a}
    spec:
      driver: gpu.example.test
      nodeName: a
      pool: {name: a, generation: 1, resourceSliceCount: 1}
      devices: [{name: slow, bindsToNode: true, bindingConditions: [Attached], bindingFailureConditions: [Broken]}]
- create: {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: ours}, spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}
- gang: {name: g, spec: {minMember: 2}, roles: [{name: worker, replicas: 2, spec: {resourceClaims: [{name: gpu, resourceClaimName: ours}]}}]}
- expect: [{pods: gang=g, nominated: 2}, {object: resourceclaims.resource.k8s.io, path: '.items[*].status.allocation.devices.results[*].device', matches: slow}]
- create:
    apiVersion: resource.k8s.io/v1
    kind: ResourceSlice
    metadata: {name: b}
    spec:
      driver: gpu.example.test
      nodeName: b
      pool: {name: b, generation: 1, resourceSliceCount: 1}
      devices: [{name: sound}]
- patch:
    object: resourceclaims.resource.k8s.io/ours
    subresource: status
    with: {status: {devices: [{driver: gpu.example.test, pool: a, device: slow, conditions: [{type: Broken, status: "True", reason: Test, message: "", lastTransitionTime: "2026-01-01T00:00:00Z"}]}]}}
- expect: [{pods: gang=g, bound: 2, within: [b]}, {object: resourceclaims.resource.k8s.io, path: '.items[*].status.allocation.devices.results[*].device', matches: sound}]
