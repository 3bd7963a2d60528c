package e2e_test

import (
	"encoding/json"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"
	volcano "volcano.sh/apis/pkg/client/clientset/versioned/typed/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/shared/kube"
	"github.com/muster-scheduler/muster/tests/sandbox"
)

// The oldest of both that Muster supports: Kubernetes 1.30, and the CRDs of Volcano v1.8.
func TestOldestCluster(t *testing.T) {
	t.Parallel()
	c := startSandbox(t, sandbox.Options{EmulatedVersion: "1.30", Builtin: true})
	c.ageCRDs()
	for _, name := range []string{"builtin/volcano-commands-scaling-and-ttl", "builtin/kueue-edits-a-suspended-job", "queues/status-counts-groups-and-use"} {
		c.runCase("../cases/" + name + ".yaml")
	}

	c.withStage().play(oneNode + `
- expect: [{object: validatingadmissionpolicies.admissionregistration.k8s.io, path: '.items[*].metadata.name', matches: muster-launcher-gate}]
- delete: &default queues.scheduling.volcano.sh/default
- expect: [{object: *default, path: .status.state, matches: Open}]
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: $each}, spec: {weight: 1}}
  each: [idle, busy]
- expect: [{object: &idle queues.scheduling.volcano.sh/idle, path: .status.state, matches: Open}]
- gang: {name: g, spec: {minMember: 1, queue: busy}, roles: [{name: worker, replicas: 1, needs: {cpu: 2}}]}
- expect: [{object: &busy queues.scheduling.volcano.sh/busy, path: .status.allocated.cpu, matches: "2"}]
- create: {apiVersion: bus.volcano.sh/v1alpha1, kind: Command, metadata: {name: close-$each}, action: CloseQueue, target: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, name: $each, uid: any}}
  each: [idle, busy]
- expect:
  - {object: *idle, path: .status.state, matches: Closed}
  - {object: *busy, path: .status.state, matches: Closing}
  - {object: *busy, path: .status.allocated.cpu, matches: "2"}
- create: {apiVersion: bus.volcano.sh/v1alpha1, kind: Command, metadata: {name: open}, action: OpenQueue, target: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, name: idle, uid: any}}
- expect: [{object: *idle, path: .status.state, matches: Open}]

- create:
    apiVersion: batch.volcano.sh/v1alpha1
    kind: Job
    metadata: {name: j}
    spec: {tasks: [{name: worker, replicas: 2, template: {spec: {containers: [{name: main, image: example.test/idle}]}}}]}
- expect: [{object: jobs.batch.volcano.sh/j, path: .status.state.phase, matches: Running}]

- create:
    apiVersion: v1
    kind: Pod
    metadata: {name: $each, labels: {network: $each}, annotations: {volcano.sh/network-topology-mode: $each}}
    spec: {schedulerName: volcano, containers: [{name: main, image: example.test/idle}]}
  each: [hard, soft]
- expect:
  - {pods: network=soft, bound: 1}
  - {events: 'reason=NetworkTopologyIgnored,involvedObject.name=soft'}
  - {pods: network=hard, bound: 0}
  - {events: 'reason=FailedCreatePodGroup,involvedObject.name=hard', says: '.*unknown field "spec.networkTopology".*'}
- delete: pods/hard
`)
	// What a schema drops is not written again and again.
	c.awaitQuiet()

	c.expectWords(c.muster("doctor"), "version: It is 1.30.", "muster-launcher-gate: The API server reaches", "muster-job-controller: The API server reaches",
		"queues.scheduling.volcano.sh: Its spec lacks dequeueStrategy, deserved, parent, priority.")
	c.expectOwnerCanBeSet("launcher-gate")
	c.expectOwnerCanBeSet("job-controller")
}

// expectOwnerCanBeSet does what --webhook-owner does to the configuration that a Muster with no owner left behind.
func (c *cluster) expectOwnerCanBeSet(service string) {
	c.t.Helper()
	config, err := sandbox.LoadKubeconfig(c.KubeconfigOf(service))
	c.must(err)
	const owned = `{"metadata": {"ownerReferences": [{"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "name": "release", "uid": "1"}]}}`
	_, err = kubernetes.NewForConfigOrDie(config).AdmissionregistrationV1().MutatingWebhookConfigurations().
		Patch(c.t.Context(), "muster-"+service, types.MergePatchType, []byte(owned), metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
	c.must(err)
}

// ageCRDs takes from Volcano's CRDs what came after v1.8, and requires what that release did.
func (c *cluster) ageCRDs() {
	c.t.Helper()
	const root = "/spec/versions/0/schema/openAPIV3Schema/properties/"
	without := func(fields ...string) (patch []kube.PatchOp) {
		for _, field := range fields {
			patch = append(patch, kube.PatchOp{Op: "remove", Path: root + "spec/properties/" + field})
		}
		return patch
	}
	definitions := dynamic.NewForConfigOrDie(c.Config).Resource(schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"})
	for _, crd := range []struct {
		name  string
		patch []kube.PatchOp
	}{
		{"jobs.batch.volcano.sh", without("networkTopology", "tasks/items/properties/partitionPolicy", "queue/default", "maxRetry/default")},
		{"podgroups.scheduling.volcano.sh", without("networkTopology", "subGroupPolicy", "queue/default")},
		{"queues.scheduling.volcano.sh", append(without("parent", "deserved", "priority", "dequeueStrategy", "weight/default"), kube.Add(root+"status/required", []string{"allocated"}))},
	} {
		patch, err := json.Marshal(crd.patch)
		c.must(err)
		_, err = definitions.Patch(c.t.Context(), crd.name, types.JSONPatchType, patch, metav1.PatchOptions{})
		c.must(err)
	}
	c.await("the last of the schemas is in force", func() bool {
		child := &scheduling.Queue{ObjectMeta: metav1.ObjectMeta{Name: "child"}, Spec: scheduling.QueueSpec{Parent: "root"}}
		_, err := volcano.NewForConfigOrDie(c.Config).Queues().Create(c.t.Context(), child, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: metav1.FieldValidationStrict})
		return apierrors.IsBadRequest(err)
	})
}
