package e2e_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestOddQueuesAreFlagged(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.play(`
- nodes: [{name: a, has: {cpu: 8}}]
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: orphan}, spec: {parent: nowhere}}
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: ring}, spec: {parent: ring}}
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: boastful}, spec: {guarantee: {resource: {cpu: 17}}}}
- gang: {name: g, spec: {minMember: 1}, roles: [{name: worker, replicas: 1, needs: {cpu: 8}}]}
- expect: [{pods: gang=g, bound: 1}]
`)
	for queue, fault := range map[string]string{"orphan": "does not exist", "ring": "leads back to it", "boastful": "guarantee of 17 cpu"} {
		c.await(queue+" is flagged", func() bool {
			flags, err := c.kube.CoreV1().Events(metav1.NamespaceDefault).List(t.Context(), metav1.ListOptions{
				FieldSelector: "type=" + corev1.EventTypeWarning + ",involvedObject.name=" + queue,
			})
			c.must(err)
			return len(flags.Items) == 1 && strings.Contains(flags.Items[0].Message, fault)
		})
	}
}
