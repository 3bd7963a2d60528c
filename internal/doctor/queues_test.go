package doctor

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"
	topology "volcano.sh/apis/pkg/apis/topology/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/watcher"
	"github.com/muster-scheduler/muster/shared/cluster"
)

func TestQueuesAndHyperNodesAreHeldAgainstTheNodes(t *testing.T) {
	t.Parallel()
	state := cluster.New()
	add := func(object metav1.Object, texts ...string) {
		for _, text := range texts {
			if err := yaml.UnmarshalStrict([]byte(text), object); err != nil {
				t.Fatal(err)
			}
		}
		state.Fold(events.Message{Events: []events.Event{watcher.Project(object)}})
	}
	named := func(name string) string { return "metadata: {name: " + name + ", uid: " + name + "}" }
	add(&corev1.Node{}, named("n0"), "metadata: {labels: {volcano.sh/nodegroup-name: a100}}\nstatus: {allocatable: {cpu: 8}}")
	for name, text := range map[string]string{
		"root":     "spec: {}",
		"sound":    "spec: {capability: {cpu: 0}, affinity: {nodeGroupAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [a100]}}}",
		"negative": "spec: {capability: {cpu: -8}}",
		"below":    `metadata: {annotations: {volcano.sh/nodegroup-resource-limits: '{"a100": {"cpu": "-1"}}'}}`,
		"early":    `metadata: {annotations: {volcano.sh/nodegroup-resource-limits: '{"h100": {"cpu": "1"}}'}}`,
		"typo":     "spec: {capability: {nvidia.com/gpus: 8}}",
		"stranded": "spec: {guarantee: {resource: {cpu: 1}}, affinity: {nodeGroupAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [h100]}}}",
	} {
		add(&scheduling.Queue{}, named(name), text)
	}
	for name, pattern := range map[string]string{"r1": "n0", "r2": "n.", "r3": "z"} {
		add(&topology.HyperNode{}, named(name), "spec: {tier: 1, members: [{type: Node, selector: {regexMatch: {pattern: "+pattern+"}}}]}")
	}
	got := Section{Findings: slices.Concat(queueFindings(state), hyperNodeFindings(state))}.String()
	want := `
  warning  queue "below": It has a negative limit of cpu, which counts as 0.
  note     queue "early": It names the node group "h100", which no node is in now.
  warning  queue "negative": It has a negative limit of cpu, which counts as 0.
  warning  queue "stranded": No node is in a node group that it may use, such as "h100", so nothing is kept for its guarantee.
  note     queue "stranded": It names the node group "h100", which no node is in now.
  note     queue "typo": It limits nvidia.com/gpus, which no node has now.
  warning  HyperNode "r2": Its member "n0" is also in HyperNode "r1" of the same tier, and counts only there.
  note     HyperNode "r3": It matches no node now.`
	if strings.TrimSpace(got) != strings.TrimSpace(want) {
		t.Errorf("got %s\nwant %s", got, want)
	}
}
