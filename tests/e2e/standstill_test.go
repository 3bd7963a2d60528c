package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

const (
	// Its image alone gives it away.
	volcanoDeployment = `
- create:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: batch}
    spec:
      selector: {matchLabels: {team: infra}}
      template:
        metadata: {labels: {team: infra}}
        spec:
          containers: [{name: main, image: "example.test:5000/volcanosh/vc-scheduler:v1.15.1"}]
          volumes: [{name: conf, configMap: {name: batch-conf}}]
`
	volcanoRights = `
- create:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: batch}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
    subjects: [{kind: ServiceAccount, namespace: $namespace, name: default}]
`
	volcanoPod = `
- create: {apiVersion: v1, kind: Pod, metadata: {name: controller, labels: {app: volcano-controller}}, spec: {containers: [{name: main, image: example.test/idle}]}}
`
)

func TestStandstill(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.play(oneNode)

	// Without Volcano's rights, a namesake in a user's namespace stops nothing.
	c.play(volcanoDeployment)
	c.expectScheduling("beside-a-namesake")

	// Each sign of Volcano is enough, and one hands over to the next with no gap.
	c.play(volcanoRights)
	c.awaitStandstill("Volcano runs: Deployment " + c.stage.Namespace() + "/batch")
	c.submit("during", 2)
	c.play(volcanoPod)
	c.awaitSaid("/batch, Pod ")
	c.play(`- patch: {object: deployments.apps/batch, with: {spec: {replicas: 0}}}`)
	c.awaitSaid("Volcano runs: Pod ")
	c.play(fmt.Sprintf(`
- create:
    apiVersion: coordination.k8s.io/v1
    kind: Lease
    metadata: {name: volcano, namespace: kube-system}
    spec: {holderIdentity: elsewhere, leaseDurationSeconds: 3600, renewTime: %q}`, time.Now().Format(metav1.RFC3339Micro)))
	c.awaitSaid("/volcano, Pod ")
	c.play(`- delete: pods/controller`)
	c.awaitSaid("/volcano.")
	c.expectUntouched("during")
	_, err := c.kube.CoordinationV1().Leases(metav1.NamespaceSystem).Patch(t.Context(), "volcano", types.MergePatchType,
		[]byte(`{"spec": {"leaseDurationSeconds": 1}}`), metav1.PatchOptions{})
	c.must(err)
	c.expectRunning("during", 2)

	c.must(c.Signal("nats", syscall.SIGSTOP))
	c.muster("pause", "--reason", "new switches")
	c.awaitStandstill(`paused by ConfigMap`)
	c.must(c.Signal("nats", syscall.SIGCONT))
	c.submit("paused", 2)
	c.await("the log says why", func() bool { return strings.Contains(string(c.export()), "new switches") })
	c.expectUntouched("paused")
	c.muster("resume")
	c.expectRunning("paused", 2)
}

// awaitStandstill returns when each service has given the reason, and none but the watcher has a leader.
func (c *cluster) awaitStandstill(why string) {
	c.t.Helper()
	c.awaitSaid(why)
	c.await("only the watcher leads", func() bool {
		return !slices.ContainsFunc(c.leases(), func(lease coordinationv1.Lease) bool {
			return lease.Name != "muster-watcher" && ptr.Deref(lease.Spec.HolderIdentity, "") != ""
		})
	})
}

func (c *cluster) expectUntouched(gang string) {
	c.t.Helper()
	c.play(fmt.Sprintf(`
- hold: [{pods: gang=%s, exist: 2, bound: 0}, {object: podgroups.scheduling.volcano.sh/%[1]s, path: .metadata.generation, matches: "1"}]
  seconds: 1`, gang))
}
