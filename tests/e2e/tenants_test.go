package e2e_test

import (
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/muster-scheduler/muster/deploy/examples"
	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/tests/sandbox"
)

// chargeOf is an expectation: that a pod's record names a queue.
func chargeOf(pod, queue string) string {
	return `{object: pods/` + pod + `, path: '.metadata.annotations.muster\.sh/charge', matches: '.*"queue":"` + queue + `".*'}`
}

func TestChargesOutliveTheLog(t *testing.T) {
	t.Parallel()
	c := newBareCluster(t)
	muster := c.run()
	c.play(`
- nodes: [{name: a, has: {nvidia.com/gpu: 32}}]
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: team}, spec: {capability: {nvidia.com/gpu: 4}}}
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: former}}
- gang: {name: deleted, spec: &team {minMember: 1, queue: team}, roles: &one [{name: worker, replicas: 1, needs: {nvidia.com/gpu: 1}}]}
- gang: {name: astray, spec: *team, roles: *one}
- gang: {name: forged, spec: *team, roles: *one}
- gang: {name: moved, spec: {minMember: 1, queue: former}, roles: *one}
- expect: [{pods: gang, bound: 4}, ` + chargeOf("moved-worker-0", "former") + `]
- patch: {object: podgroups.scheduling.volcano.sh/moved, with: {spec: {queue: team}}}
- patch: {object: pods/forged-worker-0, with: {metadata: {annotations: {muster.sh/charge: '{"queue":"default","group":"other"}', scheduling.k8s.io/group-name: other}}}}
- expect: [` + chargeOf("moved-worker-0", "team") + `, ` + chargeOf("forged-worker-0", "team") + `]
`)
	muster.stop()
	c.verifyReplay()
	c.must(os.RemoveAll(c.dataDir))
	c.play(`
- delete: podgroups.scheduling.volcano.sh/deleted
- delete: podgroups.scheduling.volcano.sh/moved
- patch: {object: podgroups.scheduling.volcano.sh/astray, with: {spec: {queue: missing}}}
- gang: {name: next, spec: {minMember: 1, queue: team}, roles: [{name: worker, replicas: 1, needs: {nvidia.com/gpu: 1}}]}
`)
	c.run()
	c.play(`
- expect:
  - {object: pods/next-worker-0, path: '.status.conditions[0].reason', matches: OverQuota}
  - {object: queues.scheduling.volcano.sh/team, path: '.status.allocated.nvidia\.com/gpu', matches: "4"}
- pods: {match: gang=deleted, become: Succeeded}
- expect: [{pods: gang=next, bound: 1}]
`)
}

func TestExamplePoliciesLimitATenant(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	namespace := c.stage.Namespace()
	tenant := c.newTenant(namespace)
	c.play(`
- nodes: [{name: a, has: {nvidia.com/gpu: 32}}]
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: vision}}
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: shared}}
- create: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: urgent}, value: 500}
`)
	const (
		group = `{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: tried}, spec: `
		pod   = `{apiVersion: v1, kind: Pod, metadata: {name: tried}, spec: {containers: [{name: main, image: none, resources: {limits: {nvidia.com/gpu: 9}}}], `
	)
	for _, refused := range []struct{ manifest, message string }{
		{group + `{queue: other}}`, "may not use the queue other"},
		{group + `{minMember: 1}}`, "may not use the queue default"},
		{`{apiVersion: scheduling.k8s.io/v1beta1, kind: PodGroup, metadata: {name: tried, annotations: {scheduling.volcano.sh/queue-name: other}},
		  spec: {schedulingPolicy: {gang: {minCount: 1}}}}`, "may not use the queue other"},
		{pod + `nodeName: a}}`, "may not name its node"},
		{pod + `priorityClassName: system-node-critical}}`, "exceeded quota: no-system-classes"},
		{pod + `priorityClassName: urgent}}`, "exceeded quota: urgent"},
	} {
		objects, err := sandbox.DecodeManifest(strings.NewReader("---\n" + strings.ReplaceAll(refused.manifest, "\t", " ")))
		c.must(err)
		c.await("it is refused with: "+refused.message, func() bool {
			err := tenant.Create(t.Context(), objects[0].DeepCopy(), client.DryRunAll)
			return err != nil && strings.Contains(err.Error(), refused.message)
		})
	}

	// Muster's own writes pass: the status, the Binding, and the record of a move.
	c.play(`
- gang: {name: g, spec: {minMember: 1, queue: vision, priorityClassName: urgent}, roles: [{name: worker, replicas: 1, needs: {nvidia.com/gpu: 9}}]}
- expect: [{object: podgroups.scheduling.volcano.sh/g, path: .status.phase, matches: Running}]
- patch: {object: podgroups.scheduling.volcano.sh/g, with: {spec: {queue: shared}}}
- expect: [` + chargeOf("g-worker-0", "shared") + `]
`)
	c.await("the gang is told that its class is ignored", func() bool {
		warnings, err := c.kube.CoreV1().Events(namespace).List(t.Context(), metav1.ListOptions{FieldSelector: "reason=" + events.PriorityClassIgnored})
		c.must(err)
		return len(warnings.Items) == 1
	})
	bound := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "g-worker-0"}}
	c.must(tenant.Patch(t.Context(), bound, mergePatch(`{"metadata":{"annotations":{"note":"mine"}}}`)))
	if err := tenant.Patch(t.Context(), bound, mergePatch(`{"metadata":{"annotations":{"muster.sh/charge":null}}}`)); err == nil || !strings.Contains(err.Error(), "only Muster") {
		t.Errorf("removing the record: got %v, want a refusal", err)
	}
	running := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "PodGroup"}}
	running.SetName("g")
	if err := tenant.Patch(t.Context(), running, mergePatch(`{"spec":{"queue":"other"}}`)); err == nil || !strings.Contains(err.Error(), "may not use the queue") {
		t.Errorf("moving to a queue of others: got %v, want a refusal", err)
	}
}

func mergePatch(text string) client.Patch { return client.RawPatch(types.MergePatchType, []byte(text)) }

// newTenant applies the examples to a namespace, and returns a client that may write its pods and PodGroups.
func (c *cluster) newTenant(namespace string) client.Client {
	c.t.Helper()
	ctx := c.t.Context()
	admin, err := client.New(c.Config, client.Options{})
	c.must(err)
	c.must(admin.Patch(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}},
		mergePatch(`{"metadata":{"labels":{"example.com/tenant":"true"},"annotations":{"example.com/queues":"vision,shared"}}}`)))
	admin = client.NewNamespacedClient(admin, namespace)
	for _, file := range []string{"tenants/policies.yaml", "tenants/classes.yaml"} {
		objects, err := sandbox.ReadManifest(examples.Tenants, file)
		c.must(err)
		for _, object := range objects {
			c.must(admin.Create(ctx, object))
		}
	}
	meta := metav1.ObjectMeta{Name: "tenant"}
	c.must(admin.Create(ctx, &rbacv1.Role{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{"", "scheduling.volcano.sh", "scheduling.k8s.io"}, Resources: []string{"pods", "podgroups"}, Verbs: []string{"create", "patch"}},
	}}))
	c.must(admin.Create(ctx, &rbacv1.RoleBinding{
		ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: meta.Name}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: meta.Name}},
	}))
	config := rest.CopyConfig(c.Config)
	config.Impersonate.UserName = meta.Name
	tenant, err := client.New(config, client.Options{})
	c.must(err)
	return client.NewNamespacedClient(tenant, namespace)
}
