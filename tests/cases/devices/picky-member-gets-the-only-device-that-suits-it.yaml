about: A member that takes any device must leave the one that another member of its gang needs.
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
      devices: [{name: gpu-0, attributes: {large: {bool: true}}}, {name: gpu-1, attributes: {large: {bool: false}}}]
- create:
    apiVersion: resource.k8s.io/v1
    kind: ResourceClaimTemplate
    metadata: {name: gpu}
    spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}
- create:
    apiVersion: resource.k8s.io/v1
    kind: ResourceClaimTemplate
    metadata: {name: large}
    spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu, selectors: [{cel: {expression: 'device.attributes["gpu.example.test"].large'}}]}}]}}}
- gang:
    name: g
    spec: {minMember: 2}
    roles:
    - {name: easy, replicas: 1, spec: {resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]}}
    - {name: picky, replicas: 1, spec: {resourceClaims: [{name: gpu, resourceClaimTemplateName: large}]}}
- expect: [{pods: gang=g, bound: 2}, {object: resourceclaims.resource.k8s.io, path: '.items[*].status.allocation.devices.results[*].device', matches: gpu-1 gpu-0}]
