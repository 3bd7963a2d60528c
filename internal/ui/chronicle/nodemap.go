package chronicle

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/suspect"
)

// maxSuspects bounds their list. The map marks them all.
const maxSuspects = 50

// NodeMap says who has the resource on each node that offers it.
type NodeMap struct {
	Resource corev1.ResourceName `json:"resource"`
	Nodes    []Node              `json:"nodes,omitempty"`
	Gangs    []Label             `json:"gangs,omitempty"`
	// Suspects are the first of SuspectCount, with those that do not offer the resource, as when their device plugin is broken.
	Suspects     []*Suspect `json:"suspects,omitempty"`
	SuspectCount int        `json:"suspectCount,omitempty"`
}

// Suspect is a suspect.Node with its time as the page counts it.
type Suspect struct {
	Name    string  `json:"name"`
	Avoided bool    `json:"avoided,omitempty"`
	Why     string  `json:"why"`
	Until   Instant `json:"until,omitempty"`

	rank int
}

func suspectOf(s *events.Suspicion) *Suspect {
	node := suspect.Of(s)
	return &Suspect{node.Name, node.Avoided, node.Why, InstantOf(node.Until), s.Rank()}
}

// Node is one node of a NodeMap.
type Node struct {
	Name        string   `json:"name"`
	Allocatable int64    `json:"allocatable"`
	Cordoned    bool     `json:"cordoned,omitempty"`
	Suspect     *Suspect `json:"suspect,omitempty"`
	Tenants     []Tenant `json:"tenants,omitempty"`
}

// Tenant is a part of a node.
type Tenant struct {
	// Gang is an index into the map's Gangs, or -1 for pods of no gang.
	Gang   int   `json:"gang"`
	Amount int64 `json:"amount"`
	// Held is set for room that is kept for the gang, and not in use yet.
	Held bool `json:"held,omitempty"`
}

// NodeMap lists the nodes by name.
func (c *Chronicle) NodeMap(view Viewpoint) NodeMap {
	chart := NodeMap{Resource: view.Resource}
	indexes := map[*lane]int{nil: -1}
	for name, past := range c.nodes.past {
		then := past.valueAt(view.At)
		node := Node{Name: name, Allocatable: then.allocatable.Get(view.Resource), Cordoned: then.cordoned}
		if then.suspicion != nil {
			node.Suspect = suspectOf(then.suspicion)
			chart.Suspects = append(chart.Suspects, node.Suspect)
		}
		if node.Allocatable == 0 {
			continue
		}
		for _, t := range then.tenants {
			amount := t.requests.Get(view.Resource)
			if amount == 0 {
				continue
			}
			if _, listed := indexes[t.lane]; !listed {
				indexes[t.lane] = len(chart.Gangs)
				chart.Gangs = append(chart.Gangs, t.lane.label())
			}
			node.Tenants = append(node.Tenants, Tenant{indexes[t.lane], amount, t.held})
		}
		chart.Nodes = append(chart.Nodes, node)
	}
	slices.SortFunc(chart.Nodes, func(a, b Node) int { return byName(a.Name, b.Name) })
	slices.SortFunc(chart.Suspects, func(a, b *Suspect) int { return cmp.Or(a.rank-b.rank, byName(a.Name, b.Name)) })
	chart.SuspectCount, chart.Suspects = len(chart.Suspects), chart.Suspects[:min(len(chart.Suspects), maxSuspects)]
	return chart
}

// byName puts gpu-9 before gpu-10.
func byName(a, b string) int {
	const digits = "0123456789"
	return cmp.Or(strings.Compare(strings.TrimRight(a, digits), strings.TrimRight(b, digits)), cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}
