about: A gang that lacks one device takes none, and starts when a finished pod's device is freed.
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
      devices: [{name: gpu-0}, {name: gpu-1}, {name: gpu-2}]
- create:
    apiVersion: resource.k8s.io/v1
    kind: ResourceClaimTemplate
    metadata: {name: gpu}
    spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}
- gang: {name: old, spec: {minMember: 1}, roles: [{name: worker, replicas: 1, spec: {resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]}}]}
- expect: [{pods: gang=old, running: 1}]
- gang: {name: g, spec: {minMember: 3}, roles: [{name: worker, replicas: 3, spec: {resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]}}]}
- expect:
  - {pods: gang=g, bound: 0, says: 'Unschedulable: There is room for 2 of the 3 .*1 without free devices.*'}
  - {object: resourceclaims.resource.k8s.io, path: '.items[*].status.allocation.devices.results[*].device', distinct: 1}
- pods: {match: gang=old, become: Succeeded}
- expect: [{pods: gang=g, bound: 3}]
