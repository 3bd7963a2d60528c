about: Members with like claims are not alike if some of them share one. The three that do need the one node that holds them all.
steps:
- nodes: [{name: a, has: {cpu: 1}}, {name: b, has: {cpu: 2}}, {name: c, has: {cpu: 3}}]
- create: {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {}}
- each: [a, b, c]
  create:
    apiVersion: resource.k8s.io/v1
    kind: ResourceSlice
    metadata: {name: $each}
    spec: {driver: gpu.example.test, nodeName: $each, pool: {name: $each, generation: 1, resourceSliceCount: 1}, devices: [{name: gpu-0}]}
- each: [own, shared]
  create: {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: $each}, spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}
- gang:
    name: g
    spec: {minMember: 4}
    roles:
    - {name: worker, replicas: 1, needs: {cpu: 1}, spec: {resourceClaims: [{name: gpu, resourceClaimName: own}]}}
    - {name: worker, replicas: 3, from: 1, labels: {uses: shared}, needs: {cpu: 1}, spec: {resourceClaims: [{name: gpu, resourceClaimName: shared}]}}
- expect: [{pods: gang=g, bound: 4}, {pods: uses=shared, within: [c]}]
