about: Each member gets its own devices from a template, on its own node, and its claim is reserved for it.
steps:
- nodes: [{name: a}, {name: b}, {name: c}]
- create: {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {selectors: [{cel: {expression: 'device.driver == "gpu.example.test"'}}]}}
- each: [b, c]
  create:
    apiVersion: resource.k8s.io/v1
    kind: ResourceSlice
    metadata: {name: $each}
    spec:
      driver: gpu.example.test
      nodeName: $each
      pool: {name: $each, generation: 1, resourceSliceCount: 1}
      devices: [{name: $each-0}, {name: $each-1}, {name: $each-2}, {name: $each-3}]
- create:
    apiVersion: resource.k8s.io/v1
    kind: ResourceClaimTemplate
    metadata: {name: gpu}
    spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu, count: 2}}]}}}
- gang: {name: g, spec: {minMember: 4}, roles: [{name: worker, replicas: 4, spec: {resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]}}]}
- expect:
  - {object: pods, path: '.items[*].spec.nodeName', matches: b b c c}
  - {object: resourceclaims.resource.k8s.io, path: '.items[*].status.allocation.devices.results[*].device', matches: '(b-. ){4}(c-. ?){4}', distinct: 8}
  - {object: resourceclaims.resource.k8s.io, path: '.items[*].status.reservedFor[*].name', matches: g-worker-0 g-worker-1 g-worker-2 g-worker-3}
