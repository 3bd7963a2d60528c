// Package suspect says what the allocator holds against nodes, in the words that all the tools use.
package suspect

import (
	"fmt"
	"strings"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/reason"
)

// ClearCommand is the subcommand that has nodes' past faults forgotten.
const ClearCommand = "clear-faults"

// Node is one that is avoided or tried last.
type Node struct {
	Name string `json:"name"`
	// Avoided is set if it gets no new pods. Otherwise it gets them only if no other node will do.
	Avoided bool             `json:"avoided"`
	Fault   events.NodeFault `json:"fault"`
	// Why continues the name.
	Why   string    `json:"why"`
	Since time.Time `json:"since,omitzero"`
	// Until is when it ceases to be avoided, or else tried last. There is none while a symptom lasts.
	Until time.Time `json:"until,omitzero"`
	// Faults counts its recent ones.
	Faults int `json:"faults,omitempty"`
}

// Of takes a Suspicion that makes its node suspect.
func Of(s *events.Suspicion) Node {
	cause := s.Cause()
	node := Node{Name: s.Node.Name, Avoided: s.Avoided() != nil, Fault: cause.Fault, Since: cause.Since, Until: s.Until(), Faults: s.Faults}
	if node.Why = screen.SomeOf(s.Symptoms, func(symptom events.Symptom) string { return reason.Symptom(&symptom) }); node.Why == "" {
		node.Why = inThePast.Replace("\n" + reason.Symptom(cause))
	}
	return node
}

// inThePast changes only the verb, which a line break marks.
var inThePast = strings.NewReplacer("\nis ", "was ", "\nhas ", "had ", "\n", "")

// All has the avoided ones first.
func All(state *cluster.State) (nodes []Node) {
	for _, node := range state.Suspects() {
		nodes = append(nodes, Of(node.Suspicion))
	}
	return nodes
}

// Clearable reports whether no symptom lasts, so that clearing the node ends the suspicion.
func (n Node) Clearable() bool { return !n.Until.IsZero() }

// Outlook says how the node is treated, and until when.
func (n Node) Outlook() string {
	switch {
	case !n.Clearable():
		return "avoided while that lasts"
	case n.Avoided:
		return "avoided until " + screen.Clock(n.Until)
	}
	return "tried last until " + screen.Clock(n.Until)
}

// Sentence continues the node's name.
func (n Node) Sentence() string {
	if n.Faults > 1 {
		return fmt.Sprintf("%s, the latest of %d faults; %s", n.Why, n.Faults, n.Outlook())
	}
	return n.Why + "; " + n.Outlook()
}

// Silence is empty unless so many nodes are unreachable that Muster suspects the network.
func Silence(state *cluster.State) string {
	many := state.SilentTogether()
	if len(many) == 0 {
		return ""
	}
	return fmt.Sprintf("%s fell silent together, so the network is the likelier cause. Muster sends them no new pods, and touches none that they have.", reason.Count(len(many), "node"))
}
