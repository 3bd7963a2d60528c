about: A request's CEL selector picks among a class's devices, and one that cannot be evaluated is explained.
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
      devices: [{name: old, attributes: {model: {string: old}}}]
- create:
    apiVersion: resource.k8s.io/v1
    kind: ResourceSlice
    metadata: {name: b}
    spec:
      driver: gpu.example.test
      nodeName: b
      pool: {name: b, generation: 1, resourceSliceCount: 1}
      devices: [{name: older, attributes: {model: {string: old}}}, {name: new, attributes: {model: {string: new}}}]
- each: [colour, model]
  create:
    apiVersion: resource.k8s.io/v1
    kind: ResourceClaimTemplate
    metadata: {name: $each}
    spec:
      spec:
        devices:
          requests:
          - {name: gpu, exactly: {deviceClassName: gpu, selectors: [{cel: {expression: 'device.attributes["gpu.example.test"].$each == "new"'}}]}}
- each: [colour, model]
  gang: {name: $each, spec: {minMember: 1}, roles: [{name: worker, replicas: 1, spec: {resourceClaims: [{name: gpu, resourceClaimTemplateName: $each}]}}]}
- expect:
  - {pods: gang=model, bound: 1, within: [b]}
  - {object: resourceclaims.resource.k8s.io, path: '.items[*].status.allocation.devices.results[*].device', matches: new}
  - {pods: gang=colour, bound: 0, says: '.*no such key: colour.*'}
