package placement_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
)

func FuzzParseTopology(f *testing.F) {
	f.Add("ps,worker;chief", " ps ; worker ", "ps,worker")
	f.Add(",", "a;;b", "a;b")
	f.Fuzz(func(t *testing.T, affinity, antiAffinity, order string) {
		topology, err := placement.ParseTopology(events.TaskTopology{Affinity: affinity, AntiAffinity: antiAffinity, Order: order})
		if err != nil && (topology != nil || !strings.Contains(err.Error(), "volcano.sh/task-topology-")) {
			t.Fatalf("the error %q does not name the annotation, or comes with %v", err, topology)
		}
		if topology != nil && slices.ContainsFunc(topology.Roles, func(role string) bool { return role == "" || strings.ContainsAny(role, ",; ") }) {
			t.Fatalf("the roles are %q", topology.Roles)
		}
	})
}
