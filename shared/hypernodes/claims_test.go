package hypernodes_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/hypernodes"
)

func TestClaimsFollowTheCluster(t *testing.T) {
	t.Parallel()
	hyperNode := func(name, spec string) *events.HyperNode {
		h := &events.HyperNode{Object: events.Object{UID: types.UID(name), Name: name}}
		if err := yaml.UnmarshalStrict([]byte(spec), &h.Spec); err != nil {
			t.Fatal(err)
		}
		return h
	}
	node := func(name, rack string) *events.Node {
		return &events.Node{Object: events.Object{UID: types.UID(name), Name: name}, Labels: map[string]string{"rack": rack}}
	}
	const (
		byPattern = `{tier: 1, members: [{type: Node, selector: {regexMatch: {pattern: "n[01]"}}}]}`
		overA     = `{tier: 2, members: [{type: HyperNode, selector: {exactMatch: {name: a}}}]}`
	)
	b := hyperNode("b", `{tier: 1, members: [{type: Node, selector: {labelMatch: {matchLabels: {rack: b}}}}]}`)
	second := hyperNode("s2", overA)
	state, claims := cluster.New(), hypernodes.Claims{}
	for i, step := range []struct {
		facts []events.Event
		of    *events.HyperNode
		want  string
		empty bool
	}{
		{facts: []events.Event{hyperNode("a", byPattern), b, node("n0", "a")}, of: b, empty: true},
		{facts: []events.Event{node("n1", "b")}, of: b, want: `"n1" is also in HyperNode "a"`},
		{facts: []events.Event{node("n0", "b")}, of: b, want: "loses 2 members"},
		{facts: []events.Event{node("n0", "a"), &events.Gone{UID: "n1"}}, of: b, empty: true},
		{facts: []events.Event{node("n1", "b"), hyperNode("s1", overA), second}, of: second, want: `"a" is also in HyperNode "s1"`},
		{facts: []events.Event{&events.Gone{UID: "a"}}, of: b},
	} {
		state.Fold(events.Message{Events: step.facts})
		if !claims.Update(state) || claims.Update(state) {
			t.Errorf("step %d: the change is not reported just once", i)
		}
		got, empty := claims.Fault(state, step.of), claims.SelectsNothing(step.of)
		if !strings.Contains(got, step.want) || (got == "") != (step.want == "") || empty != step.empty {
			t.Errorf("step %d: the fault is %q and empty is %t, want %q and %t", i, got, empty, step.want, step.empty)
		}
	}
}
