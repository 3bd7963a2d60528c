package cluster

import (
	"github.com/muster-scheduler/muster/events"
)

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
