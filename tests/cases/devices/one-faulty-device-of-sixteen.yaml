about: A request for all sixteen devices of a node, one of which is tainted, is told that they are not free, not that the search gave up.
steps:
- nodes: [{name: a}]
- create: {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {}}
- create:
    apiVersion: resource.k8s.io/v1
    kind: ResourceSlice
    metadata: {name: a}
    spec:
      driver: gpu.example.test
      nodeName: a
      pool: {name: a, generation: 1, resourceSliceCount: 1}
      devices: [
        {name: d0}, {name: d1}, {name: d2}, {name: d3}, {name: d4}, {name: d5}, {name: d6}, {name: d7},
        {name: d8}, {name: d9}, {name: d10}, {name: d11}, {name: d12}, {name: d13}, {name: d14},
        {name: d15, taints: [{key: faulty, effect: NoSchedule}]}]
- create:
    apiVersion: resource.k8s.io/v1
    kind: ResourceClaimTemplate
    metadata: {name: gpu}
    spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu, count: 16}}]}}}
- gang: {name: g, spec: {minMember: 1}, roles: [{name: worker, replicas: 1, spec: {resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]}}]}
- expect: [{pods: gang=g, says: '.*1 without free devices for a claim.*'}]
