package e2e_test

import (
	"syscall"
	"testing"
)

func TestAllocatorCanBeKilledWhileClaimsArePrepared(t *testing.T) {
	t.Parallel()
	c := startSandbox(t, withClaims.options).withStage()
	c.play(gangWaitsForItsClaims)
	c.replaceLeader(allocator, syscall.SIGKILL)
	c.play(rivalGetsNothing + claimsBecomeReady)
}

const (
	// gangWaitsForItsClaims leaves gang "g" with the only device allocated and not attached, and a volume asked for.
	gangWaitsForItsClaims = `
- nodes: [{name: a}]
- create: {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: disks.example.test, volumeBindingMode: WaitForFirstConsumer}
- create: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: fast, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
- create: {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {}}
- create:
    apiVersion: resource.k8s.io/v1
    kind: ResourceSlice
    metadata: {name: a}
    spec:
      driver: gpu.example.test
      nodeName: a
      pool: {name: a, generation: 1, resourceSliceCount: 1}
      devices: [{name: gpu-0, bindingConditions: [Attached], bindingFailureConditions: [Broken]}]
- each: [ours, theirs]
  create: {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: $each}, spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}
- gang:
    name: g
    spec: {minMember: 2}
    roles:
    - {name: reader, replicas: 1, spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}
    - {name: worker, replicas: 1, spec: {resourceClaims: [{name: gpu, resourceClaimName: ours}]}}
- expect:
  - {pods: gang=g, nominated: 2}
  - {object: resourceclaims.resource.k8s.io/ours, path: '.status.reservedFor[*].name', matches: g-worker-0}
`
	rivalGetsNothing = `
- gang: {name: rival, spec: {minMember: 1}, roles: [{name: worker, replicas: 1, spec: {resourceClaims: [{name: gpu, resourceClaimName: theirs}]}}]}
- expect:
  - {pods: gang=rival, says: .*without free devices.*}
  - {pods: gang=g, bound: 0, nominated: 2, says: .* 0 of 2 are ready.}
`
	claimsBecomeReady = `
- create:
    apiVersion: v1
    kind: PersistentVolume
    metadata: {name: data}
    spec:
      storageClassName: fast
      claimRef: {namespace: $namespace, name: data}
      capacity: {storage: 1Gi}
      accessModes: [ReadWriteOnce]
      csi: {driver: disks.example.test, volumeHandle: data}
- patch:
    object: resourceclaims.resource.k8s.io/ours
    subresource: status
    with:
      status:
        devices:
        - driver: gpu.example.test
          pool: a
          device: gpu-0
          conditions: [{type: Attached, status: "True", reason: Test, message: "", lastTransitionTime: "2026-01-01T00:00:00Z"}]
- expect: [{pods: gang=g, running: 2}, {pods: gang=rival, bound: 0}]
`
)
