package e2e_test

import (
	"fmt"
	"regexp"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The cluster has no nodes, since none of these faults depends on them.
const invalidObjects = `
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: greedy}, spec: {guarantee: {resource: {cpu: 8}}, deserved: {cpu: 6}, capability: {cpu: 4}}}
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: lab}, spec: {guarantee: {resource: {cpu: 2}}, capability: {cpu: 4}}}
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: vision}, spec: {parent: lab, guarantee: {resource: {cpu: 3}}, capability: {cpu: 8}}}
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: loop}, spec: {parent: loop}}
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: doomed}, spec: {weight: 1}}
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: orphan}, spec: {parent: doomed}}
- create:
    apiVersion: scheduling.volcano.sh/v1beta1
    kind: Queue
    metadata: {name: torn}
    spec: {affinity: {nodeGroupAffinity: &h100 {requiredDuringSchedulingIgnoredDuringExecution: [h100]}, nodeGroupAntiAffinity: *h100}}
- create: {apiVersion: topology.volcano.sh/v1alpha1, kind: HyperNode, metadata: {name: rack}, spec: {tier: 1, members: [{type: Node, selector: {regexMatch: {pattern: "gpu-("}}}]}}
- create: {apiVersion: topology.volcano.sh/v1alpha1, kind: HyperNode, metadata: {name: flat}, spec: {tier: 1, members: [{type: HyperNode, selector: {exactMatch: {name: rack}}}]}}
- create: {apiVersion: topology.volcano.sh/v1alpha1, kind: HyperNode, metadata: {name: typo}, spec: {tier: 2, members: [{type: HyperNode, selector: {exactMatch: {name: rakc}}}]}}
- create: {apiVersion: topology.volcano.sh/v1alpha1, kind: HyperNode, metadata: {name: labels}, spec: {tier: 2, members: [{type: HyperNode, selector: {labelMatch: {matchLabels: {a: b}}}}]}}
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: negative}, spec: {capability: {cpu: "-8"}}}
- create: {apiVersion: topology.volcano.sh/v1alpha1, kind: HyperNode, metadata: {name: spine}, spec: &spine {tier: 2, members: [{type: HyperNode, selector: {exactMatch: {name: flat}}}]}}
- create: {apiVersion: topology.volcano.sh/v1alpha1, kind: HyperNode, metadata: {name: twin}, spec: *spine}
- expect: [{object: queues.scheduling.volcano.sh/orphan, path: .status.state, matches: Open}]
- delete: queues.scheduling.volcano.sh/doomed
`

func TestInvalidQueuesAndHyperNodesAreTold(t *testing.T) {
	t.Parallel()
	c := newBareCluster(t)
	c.run()
	c.play(invalidObjects)
	doctor := func() []byte {
		report, _ := c.Command(t.Context(), "muster", "doctor").CombinedOutput() // it fails if it finds a problem
		return report
	}
	expectEvent := func(kind, name, level, message string) {
		t.Helper()
		// This is how kubectl describe finds those of an object that has no namespace.
		selector := fmt.Sprintf("involvedObject.namespace=,involvedObject.kind=%s,involvedObject.name=%s", kind, name)
		c.await(kind+" "+name+" has the Event "+message, func() bool {
			list, err := c.kube.CoreV1().Events(metav1.NamespaceAll).List(t.Context(), metav1.ListOptions{FieldSelector: selector})
			return err == nil && len(list.Items) == 1 && list.Items[0].Type == level && list.Items[0].Reason == "Invalid"+kind &&
				regexp.MustCompile(message).MatchString(list.Items[0].Message)
		})
	}
	report := doctor()
	for _, want := range []struct{ kind, name, level, fault string }{
		{"Queue", "greedy", "warning", `Its guarantee of 8 cpu is more than its capability of 4.* It deserves 6 cpu, more than.* more than the 6 that it deserves`},
		{"Queue", "lab", "warning", `Its children are guaranteed 3 cpu, more than its own guarantee of 2`},
		{"Queue", "vision", "warning", `Its capability of 8 cpu is more than the 4 of queue "lab"`},
		{"Queue", "loop", "warning", `Its parent "loop" leads back to it`},
		{"Queue", "orphan", "PROBLEM", `Its parent "doomed" does not exist`},
		{"Queue", "torn", "warning", `It both requires and forbids the node group "h100"`},
		{"Queue", "negative", "warning", `It has a negative limit of cpu`},
		{"HyperNode", "twin", "warning", `Its member "flat" is also in HyperNode "spine"`},
		{"HyperNode", "rack", "PROBLEM", `It lacks nodes .*spec.members\[0\].selector: .*missing closing \)`},
		{"HyperNode", "flat", "warning", `Its member "rack" adds no nodes`},
		{"HyperNode", "typo", "warning", `Its member "rakc" does not exist`},
		{"HyperNode", "labels", "PROBLEM", `It lacks nodes .*labelMatch selects only`},
	} {
		expectEvent(want.kind, want.name, "Warning", want.fault)
		if !regexp.MustCompile(want.level + ` +(?i:` + want.kind + `) "` + want.name + `": ` + want.fault).Match(report) {
			t.Errorf("doctor does not find %+v:\n%s", want, report)
		}
	}

	c.play(`
- create: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: doomed}, spec: {weight: 1}}
- patch: {object: hypernodes.topology.volcano.sh/rack, with: {spec: {members: [{type: Node, selector: {regexMatch: {pattern: "gpu-.*"}}}]}}}
`)
	expectEvent("Queue", "orphan", "Normal", "It has been mended")
	expectEvent("HyperNode", "rack", "Normal", "It has been mended")
	if regexp.MustCompile(`(PROBLEM|warning) .*("orphan"|"rack"):`).Match(doctor()) {
		t.Error("doctor still finds what has been mended")
	}
	c.play(`[delete: queues.scheduling.volcano.sh/doomed]`)
	expectEvent("Queue", "orphan", "Warning", `Its parent "doomed" does not exist`)
}
