about: A missing template and a missing class are named. Once they exist, the class's and the claim's configuration arrive in the allocation, in that order.
steps:
- nodes: [{name: a}]
- create:
    apiVersion: resource.k8s.io/v1
    kind: ResourceSlice
    metadata: {name: a}
    spec:
      driver: gpu.example.test
      nodeName: a
      pool: {name: a, generation: 1, resourceSliceCount: 1}
      devices: [{name: gpu-0}]
- gang: {name: g, spec: {minMember: 1}, roles: [{name: worker, replicas: 1, spec: {resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]}}]}
- expect: [{pods: gang=g, says: 'ClaimUnusable: .*has not been made from its template yet.'}]
- create:
    apiVersion: resource.k8s.io/v1
    kind: ResourceClaimTemplate
    metadata: {name: gpu}
    spec:
      spec:
        devices:
          requests: [{name: gpu, exactly: {deviceClassName: gpu}}]
          config: [{requests: [gpu], opaque: {driver: gpu.example.test, parameters: {sharing: by-claim}}}]
- expect: [{pods: gang=g, says: 'ClaimUnusable: ResourceClaim .* asks for DeviceClass "gpu", which does not exist.'}]
- create: {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {config: [{opaque: {driver: gpu.example.test, parameters: {sharing: by-class}}}]}}
- expect:
  - {pods: gang=g, bound: 1}
  - {object: resourceclaims.resource.k8s.io, path: '.items[0].status.allocation.devices.config[*].source', matches: FromClass FromClaim}
  - {object: resourceclaims.resource.k8s.io, path: '.items[0].status.allocation.devices.config[*].opaque.parameters.sharing', matches: by-class by-claim}
