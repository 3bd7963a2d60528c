about: A node that is cordoned while its device attaches is not used. The device is freed, and the member goes elsewhere within its queue's exact limit.
steps:
- nodes: [{name: a}, {name: b}]
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: tight}, spec: {weight: 1, capability: {cpu: 1}}}
- create: {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {}}
- create:
    apiVersion: resource.k8s.io/v1
    kind: ResourceSlice
    metadata: {name: a}
    spec:
      driver: gpu.example.test
      nodeName: a
      pool: {name: a, generation: 1, resourceSliceCount: 1}
      devices: [{name: slow, bindingConditions: [Attached], bindingFailureConditions: [Broken]}]
- create: {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: ours}, spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}
- gang: {name: g, spec: {minMember: 1, queue: tight}, roles: [{name: worker, replicas: 1, needs: {cpu: 1}, spec: {resourceClaims: [{name: gpu, resourceClaimName: ours}]}}]}
- expect: [{pods: gang=g, nominated: 1}, {object: resourceclaims.resource.k8s.io, path: '.items[*].status.allocation.devices.results[*].device', matches: slow}]
- patch: {object: nodes/a, with: {spec: {unschedulable: true}}}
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
    with: {status: {devices: [{driver: gpu.example.test, pool: a, device: slow, conditions: [{type: Attached, status: "True", reason: Test, message: "", lastTransitionTime: "2026-01-01T00:00:00Z"}]}]}}
- expect: [{pods: gang=g, bound: 1, within: [b]}, {object: resourceclaims.resource.k8s.io, path: '.items[*].status.allocation.devices.results[*].device', matches: sound}]
