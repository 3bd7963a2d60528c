about: Three gangs wake at once for the devices of two. Two run, each on devices of its own.
steps:
- nodes: [{name: a}]
- create: {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {selectors: [{cel: {expression: 'device.driver == "gpu.example.test"'}}]}}
- create:
    apiVersion: resource.k8s.io/v1
    kind: ResourceClaimTemplate
    metadata: {name: gpu}
    spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}
- each: [f, g, h]
  gang: {name: $each, spec: {minMember: 2}, roles: [{name: worker, replicas: 2, spec: {resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]}}]}
- expect: [{pods: role=worker, says: .*without free devices.*}]
- create:
    apiVersion: resource.k8s.io/v1
    kind: ResourceSlice
    metadata: {name: a}
    spec:
      driver: gpu.example.test
      nodeName: a
      pool: {name: a, generation: 1, resourceSliceCount: 1}
      devices: [{name: gpu-0}, {name: gpu-1}, {name: gpu-2}, {name: gpu-3}, {name: gpu-4}]
- expect:
  - {pods: role=worker, bound: 4, gangs: 2, says: '.*room for 1 of the 2.*'}
  - {object: resourceclaims.resource.k8s.io, path: '.items[*].status.allocation.devices.results[*].device', matches: '(gpu-. ?){4}', distinct: 4}
