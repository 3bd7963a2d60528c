package timeline

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/internal/suspect"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// verdict is what has been told of a suspect node.
type verdict struct {
	milestone Milestone
	detail    string
}

func verdictOf(s *events.Suspicion) verdict {
	if s == nil || !s.Suspect() {
		return verdict{milestone: Trusted}
	}
	v := verdict{Suspect, suspect.Of(s).Sentence()}
	if cause := s.Cause(); cause.Fault == events.Unreachable && cause.Excused {
		v.detail += "; many fell silent together, so their pods are left alone"
	}
	return v
}

// tellSuspects gives one entry to all the nodes that a message says the same of.
func (n *Narrator) tellSuspects(changes *cluster.Changes) {
	alike := map[verdict][]string{}
	for node := range changes.Suspected {
		told, known := n.suspects[node.Name]
		now := verdictOf(node.Suspicion)
		if n.suspects[node.Name] = now; node.Suspicion == nil {
			delete(n.suspects, node.Name)
		}
		if node.Node != nil && now != told && (known || node.Suspicion != nil) {
			alike[now] = append(alike[now], node.Name)
		}
	}
	for v, names := range alike {
		slices.SortFunc(names, screen.CompareNames)
		n.add(Entry{Kind: Node, Name: screen.Some(names), Milestone: v.milestone, Detail: v.detail, Nodes: names})
	}
}
