package telemetry

import (
	"math"

	"github.com/muster-scheduler/muster/events"
)

// maxNamedNodes bounds the series that name a node.
const maxNamedNodes = 100

var (
	suspectNodes   = describe("muster_suspect_nodes", "Nodes that are avoided or tried last.", "standing", "fault")
	suspectUntil   = describe("muster_suspect_node_end_timestamp_seconds", "When a node's standing ends, or +Inf while its symptom lasts. At most 100 nodes, the avoided first.", "node", "standing", "fault")
	silentTogether = describe("muster_nodes_silent_together", "Unreachable nodes whose pods are left alone, because so many fell silent at once.")
)

func (g gauges) readSuspects(r *readings) {
	type class struct {
		standing string
		fault    events.NodeFault
	}
	counts := map[class]int{}
	for i, node := range g.state.Suspects() {
		c, end := class{"tried_last", node.Suspicion.Cause().Fault}, math.Inf(1)
		if node.Suspicion.Avoided() != nil {
			c.standing = "avoided"
		}
		if until := node.Suspicion.Until(); !until.IsZero() {
			end = float64(until.Unix())
		}
		if counts[c]++; i < maxNamedNodes {
			r.add(suspectUntil, end, node.Name, c.standing, string(c.fault))
		}
	}
	for c, count := range counts {
		r.add(suspectNodes, float64(count), c.standing, string(c.fault))
	}
	r.add(silentTogether, float64(len(g.state.SilentTogether())))
}
