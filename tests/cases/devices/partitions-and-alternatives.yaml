about: Members ask for a large partition of a card, or else any. Partitions draw on the same counters, so one that is free may still not be had.
steps:
- nodes: [{name: a}]
- create: {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {}}
- create:
    apiVersion: resource.k8s.io/v1
    kind: ResourceSlice
    metadata: {name: counters}
    spec:
      driver: gpu.example.test
      nodeName: a
      pool: &pool {name: a, generation: 1, resourceSliceCount: 2}
      sharedCounters: [{name: card, counters: {memory: {value: 3}}}]
- create:
    apiVersion: resource.k8s.io/v1
    kind: ResourceSlice
    metadata: {name: parts}
    spec:
      driver: gpu.example.test
      nodeName: a
      pool: *pool
      devices:
      - {name: large, attributes: {large: {bool: true}}, consumesCounters: [{counterSet: card, counters: {memory: {value: 2}}}]}
      - {name: small-0, attributes: &small {large: {bool: false}}, consumesCounters: &third [{counterSet: card, counters: {memory: {value: 1}}}]}
      - {name: small-1, attributes: *small, consumesCounters: *third}
- create:
    apiVersion: resource.k8s.io/v1
    kind: ResourceClaimTemplate
    metadata: {name: gpu}
    spec:
      spec:
        devices:
          requests:
          - name: gpu
            firstAvailable:
            - {name: large, deviceClassName: gpu, selectors: [{cel: {expression: 'device.attributes["gpu.example.test"].large'}}]}
            - {name: any, deviceClassName: gpu}
- gang: {name: g, spec: {minMember: 2}, roles: [{name: worker, replicas: 2, spec: {resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]}}]}
- expect: [{pods: gang=g, bound: 2}, {object: resourceclaims.resource.k8s.io, path: '.items[*].status.allocation.devices.results[*].device', matches: large small-0}]
- gang: {name: next, spec: {minMember: 1}, roles: [{name: worker, replicas: 1, spec: {resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]}}]}
- expect: [{pods: gang=next, says: .*without free devices.*}]
