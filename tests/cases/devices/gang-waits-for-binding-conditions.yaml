about: No member is bound until the driver reports every member's device attached.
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
- each: [one, two]
  create: {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: $each}, spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}
- gang:
    name: g
    spec: {minMember: 2}
    roles:
    - {name: one, replicas: 1, spec: {resourceClaims: [{name: gpu, resourceClaimName: one}]}}
    - {name: two, replicas: 1, spec: {resourceClaims: [{name: gpu, resourceClaimName: two}]}}
- expect: [{pods: gang=g, bound: 0, nominated: 2, says: 'ClaimsPending: .* 0 of 2 are ready.'}, {object: resourceclaims.resource.k8s.io, path: '.items[*].status.allocation.devices.results[*].device', matches: gpu-0 gpu-1}]
- patch:
    object: resourceclaims.resource.k8s.io/one
    subresource: status
    with: {status: {devices: [{driver: gpu.example.test, pool: a, device: gpu-0, conditions: [{type: Attached, status: "True", reason: Test, message: "", lastTransitionTime: "2026-01-01T00:00:00Z"}]}]}}
- expect: [{pods: gang=g, bound: 0, says: '.* 1 of 2 are ready.'}]
- patch:
    object: resourceclaims.resource.k8s.io/two
    subresource: status
    with: {status: {devices: [{driver: gpu.example.test, pool: a, device: gpu-1, conditions: [{type: Attached, status: "True", reason: Test, message: "", lastTransitionTime: "2026-01-01T00:00:00Z"}]}]}}
- expect: [{pods: gang=g, bound: 2}]
