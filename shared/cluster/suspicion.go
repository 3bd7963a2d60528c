package cluster

import (
	"time"

	"github.com/muster-scheduler/muster/events"
)

// silenceWindow is how close in time nodes must fall silent to count as one event.
const silenceWindow = 5 * time.Minute

func (s *State) setSuspicion(decision *events.Suspicion) {
	node := s.ExistingNode(decision.Node.Name)
	if node == nil || node.UID != decision.Node.UID {
		return
	}
	if node.Record = decision; decision.Empty() {
		node.Record = nil
	}
	if node.Suspicion = decision; !decision.Suspect() {
		node.Suspicion = nil
	}
	s.changes.Suspected.Add(node)
	if standingOf(node.Suspicion) != node.Standing {
		s.setNode(node.Name, node.Node)
	}
}

// followHealth takes a node's new fact, or nil. It returns the fact with the Standing that the node has.
func (s *State) followHealth(node *Node, fact *events.Node) *events.Node {
	if fact == nil && node.Record != nil {
		node.Suspicion, node.Record = nil, nil
		s.changes.Suspected.Add(node)
	}
	if delete(s.Silent, node); fact != nil && fact.Unreachable {
		s.Silent.Add(node)
	}
	if standing := standingOf(node.Suspicion); fact != nil && fact.Standing != standing {
		fact = new(*fact)
		fact.Standing = standing
	}
	return fact
}

func standingOf(suspicion *events.Suspicion) (standing events.Standing) {
	if why := suspicion.Avoided(); why != nil {
		standing.AvoidedFor = why.Fault
	}
	standing.TriedLast = suspicion != nil
	standing.Recovered = suspicion != nil && !suspicion.Last.Lingers && suspicion.Last.Fault != events.RefusesPods
	return standing
}

// SilentWithMany reports whether a node is unreachable, and so many others fell silent with it that the
// network is the likelier cause: three and a tenth of all nodes, or two and half. Its pods may well be running.
func (s *State) SilentWithMany(node *Node) bool {
	if !s.Silent.Has(node) {
		return false
	}
	together := 0
	for other := range s.Silent {
		if node.SilentSince.Sub(other.SilentSince).Abs() <= silenceWindow {
			together++
		}
	}
	return s.areMany(together)
}

func (s *State) areMany(together int) bool {
	return (together >= 3 && together*10 >= len(s.Nodes)) || (together >= 2 && together*2 >= len(s.Nodes))
}
