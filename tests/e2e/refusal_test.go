package e2e_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/muster-scheduler/muster/events"
)

func TestMemberLeavesANodeThatRefusesIt(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.refuseBinds(`object.target.name == "a-0"`, "any-pod", "a-0")
	c.play(`
- nodes: [{name: a, count: 2, has: {cpu: 1}}]
- gang: {name: g, spec: {minMember: 2}, roles: [{name: worker, replicas: 2, needs: {cpu: 1}}]}
- expect: [{pods: gang=g, bound: 1}]
`)
	c.await("the refusal is recorded", func() bool { return c.count(new(events.Refusal).Subject()) > 0 })
	c.play(`
- nodes: [{name: b, has: {cpu: 1}}]
- expect: [{pods: gang=g, bound: 2, within: [a-1, b]}, {group: g, phase: Running}, {events: reason=RolledBack, exist: 0}]
`)
}

func TestGangThatCannotBeBoundIsRolledBack(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.refuseBinds(`object.metadata.name == "g-refused-0"`, "g-refused-0", "a")
	// The veteran is bound by an earlier placement, when it was the whole minimum.
	c.play(`
- nodes: [{name: a, has: {cpu: 4}}]
- gang: {name: g, spec: {minMember: 1}, roles: [{name: veteran, replicas: 1, needs: {cpu: 1}}]}
- expect: [{pods: role=veteran, running: 1}]
- patch: {object: podgroups.scheduling.volcano.sh/g, with: {spec: {minMember: 4}}}
- hold: [{group: g, phase: Running}]
  seconds: 1
`)
	submitted := time.Now()
	c.play(`
- gang: {name: g, roles: [{name: accepted, replicas: 2, needs: {cpu: 1}}, {name: refused, replicas: 1, needs: {cpu: 1}}]}
- expect: [{pods: role=accepted, bound: 2}]
- gang: {name: rival, spec: {minMember: 3}, roles: [{name: worker, replicas: 3, needs: {cpu: 1}}]}
- expect: [{pods: role=accepted, exist: 0}]
  seconds: 90
`)
	if waited := time.Since(submitted); waited < 30*time.Second { // a slow machine only adds to it
		t.Errorf("the gang was given up after %v, want at least 30s", waited)
	}
	c.play(`
- expect:
  - {pods: gang=rival, running: 3}
  - {pods: role=veteran, running: 1}
  - {pods: role=refused, exist: 1, bound: 0, says: .+}
  - {events: 'type=Warning,reason=RolledBack,involvedObject.name=g', exist: 1, says: .*refused by the test.*}
`)
}

// refuseBinds makes the API server deny the Bindings for which a CEL expression holds. It returns when
// the policy is in force, which it learns by trying a pod and a node that match.
func (c *cluster) refuseBinds(expression, pod, node string) {
	c.t.Helper()
	c.play(fmt.Sprintf(`
- create:
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: refuse}
    spec:
      matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/binding]}]}
      validations: [{expression: '!(%s)', message: refused by the test}]
- create:
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: refuse}
    spec: {policyName: refuse, validationActions: [Deny]}
`, expression))
	c.await("the policy is in force", func() bool { return c.refuses(pod, node) })
}

func (c *cluster) refuses(pod, node string) bool {
	binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod}, Target: corev1.ObjectReference{Kind: "Node", Name: node}}
	err := c.kube.CoreV1().Pods(c.stage.Namespace()).Bind(c.t.Context(), binding, metav1.CreateOptions{})
	return err != nil && strings.Contains(err.Error(), "refused by the test")
}
