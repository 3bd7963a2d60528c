about: Taints from the driver and from a DeviceTaintRule keep claims off a device, unless they tolerate them or the rule goes.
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
      devices: [{name: faulty, taints: [{key: faulty, effect: NoSchedule}]}, {name: serviced}, {name: warm, taints: [{key: warm, effect: NoSchedule}]}]
- create:
    apiVersion: resource.k8s.io/v1
    kind: DeviceTaintRule
    metadata: {name: service}
    spec: {deviceSelector: {driver: gpu.example.test, device: serviced}, taint: {key: service, effect: NoSchedule}}
- create:
    apiVersion: resource.k8s.io/v1
    kind: ResourceClaimTemplate
    metadata: {name: gpu}
    spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu, tolerations: [{key: warm, operator: Exists}]}}]}}}
- gang: {name: g, spec: {minMember: 2}, roles: [{name: worker, replicas: 2, spec: {resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]}}]}
- expect: [{pods: gang=g, bound: 0, says: '.*room for 1 of the 2.*without free devices.*'}]
- delete: devicetaintrules.resource.k8s.io/service
- expect: [{pods: gang=g, bound: 2}, {object: resourceclaims.resource.k8s.io, path: '.items[*].status.allocation.devices.results[*].device', matches: serviced warm}]
