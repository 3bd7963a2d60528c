package watcher_test

import (
	"fmt"
	"strings"
	"testing"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	corev1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"
	topology "volcano.sh/apis/pkg/apis/topology/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/watcher"
)

func TestNoObjectMakesALargeFact(t *testing.T) {
	const says, missing = "256 KiB", "null"
	var requests strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&requests, "a.example/%0200d: 1, ", i)
	}
	for _, c := range []struct {
		object         metav1.Object
		manifest, want string
	}{
		{&corev1.Pod{}, `spec: {schedulerName: volcano, resourceClaims: [{resourceClaimName: HUGE}]}`, says},
		{&corev1.Pod{}, `{metadata: {ownerReferences: [{controller: true, name: HUGE, uid: HUGE}]}, spec: {schedulerName: volcano}}`, `"automatic"`},
		{&corev1.Pod{}, `spec: {nodeName: a, overhead: {` + requests.String() + `nvidia.com/gpu: 8}}`, `"nvidia.com/gpu":8`},
		{&scheduling.PodGroup{}, `{spec: {queue: HUGE}, status: {phase: HUGE}}`, says},
		{&scheduling.PodGroup{}, `status: {phase: Running, conditions: [{message: HUGE}]}`, `"minMember":0,"status":{"phase":"Running"},"statusUnreadable":true`},
		{&scheduling.Queue{}, `{spec: {capability: {cpu: 1}}, status: {allocated: {` + requests.String() + `}}}`, `"capability":{"cpu":1000}`},
		{&scheduling.Queue{}, `spec: {parent: HUGE}`, says},
		{&unstructured.Unstructured{}, `{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, status: {state: {message: HUGE}}}`, says},
		{&mpi.MPIJob{}, `status: {conditions: [{message: HUGE}]}`, says},
		{&corev1.Node{}, `metadata: {labels: {a: HUGE}}`, "node-over-256KiB"},
		{&corev1.Namespace{}, `metadata: {labels: {a: HUGE}}`, missing},
		{&topology.HyperNode{}, `spec: {tier: 2, members: [{selector: {exactMatch: {name: HUGE}}}]}`, `"tier":2`},
		{&corev1.PersistentVolumeClaim{}, `{spec: {volumeName: HUGE}, status: {phase: Lost}}`, says},
		{&corev1.PersistentVolume{}, `spec: {csi: {driver: disks, volumeHandle: HUGE}}`, says},
		{&storagev1.StorageClass{}, `allowedTopologies: [{matchLabelExpressions: [{key: HUGE}]}]`, says},
		{&storagev1.CSINode{}, `spec: {drivers: [{name: HUGE}]}`, `"full":true`},
		{&resourceapi.ResourceClaim{}, `status: {allocation: {devices: {results: [{device: gpu-3, request: HUGE}]}}}`, `"device":"gpu-3"`},
		{&resourceapi.DeviceClass{}, `spec: {selectors: [{cel: {expression: HUGE}}]}`, says},
		{&resourceapi.ResourceSlice{}, `spec: {devices: [{name: HUGE}]}`, missing},
	} {
		if err := yaml.Unmarshal([]byte(strings.ReplaceAll(c.manifest, "HUGE", strings.Repeat("x", 257<<10))), c.object); err != nil {
			t.Fatal(err)
		}
		if fact := string(events.JSON(watcher.Project(c.object))); len(fact) > 64<<10 || !strings.Contains(fact, c.want) {
			t.Errorf("%T %.80s has a fact of %d bytes, want a small one with %s: %.300s", c.object, c.manifest, len(fact), c.want, fact)
		}
	}
}
