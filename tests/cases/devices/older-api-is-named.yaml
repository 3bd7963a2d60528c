about: A pod whose claim Muster cannot see, as on Kubernetes before 1.34, waits and is told which API it needs.
steps:
- nodes: [{name: a}]
- create:
    apiVersion: v1
    kind: Pod
    metadata: {name: plain, labels: {app: plain}}
    spec:
      schedulerName: volcano
      resourceClaims: [{name: gpu, resourceClaimName: unseen}]
      containers: [{name: main, image: example.test/idle}]
- expect: [{pods: app=plain, bound: 0, says: 'ClaimUnusable: ResourceClaim .*unseen.* resource.k8s.io/v1.* Kubernetes 1.34.'}]
- create: {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {}}
- expect: [{pods: app=plain, bound: 0, says: 'ClaimUnusable: ResourceClaim .*unseen.* does not exist.'}]
