package snapshot

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
)

// Reserved is room that is kept for one gang or nominated pod, and may still be in use. It must not change while it is shown.
type Reserved struct {
	For    types.NamespacedName
	ByNode map[string]events.Resources
	// Repelling are the members whose host ports or anti-affinity keep other pods away.
	Repelling []placement.Occupant
}

// Add keeps room on a node for one more member.
func (r *Reserved) Add(node string, needs *events.Needs) {
	if r.ByNode == nil {
		r.ByNode = map[string]events.Resources{}
	}
	r.ByNode[node] = r.ByNode[node].Plus(needs.Requests, 1)
	if len(needs.Peers.Ports)+len(needs.Peers.AntiAffinity) > 0 {
		// It gets no labels, so that no pod's affinity is met by a member that is not there.
		r.Repelling = append(r.Repelling, placement.Occupant{Template: &events.Template{Needs: *needs}, Namespace: r.For.Namespace, Node: node})
	}
}

// Show makes just this reserved room count as taken, until the next call.
func (s *Snapshot) Show(all []*Reserved) {
	if slices.Equal(s.shown, all) {
		return
	}
	for _, r := range s.shown {
		if !slices.Contains(all, r) {
			s.reserve(r, -1)
		}
	}
	for _, r := range all {
		if !slices.Contains(s.shown, r) {
			s.reserve(r, +1)
		}
	}
	s.shown = all
}

func (s *Snapshot) reserve(r *Reserved, sign int) {
	gang := r.For.String()
	s.keep(r, events.Obstacle{Constraint: events.Reserved, Name: gang}, gang, sign)
}

// keep takes room, or gives it back. The keeper is what a gang's reason names, and id tells its members from any other's.
func (s *Snapshot) keep(r *Reserved, keeper events.Obstacle, id string, sign int) {
	for node, amounts := range r.ByNode {
		s.fleet.Reserve(node, amounts, keeper, sign)
	}
	s.fleet.Census.Quietly(func() {
		for i, member := range r.Repelling {
			if sign < 0 {
				member = placement.Occupant{}
			}
			s.fleet.Census.Set(types.UID(fmt.Sprint(id, "/seat/", i)), member)
		}
	})
}
