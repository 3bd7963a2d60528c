package chronicle

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// tenant is what one gang takes of a node, or what is held there for it. Pods of no gang have no lane.
type tenant struct {
	lane     *lane
	held     bool
	requests events.Resources
}

// room is what one pod or one hold adds to a tenant. A pod that takes none has no node.
type room struct {
	node string
	tenant
}

type nodeState struct {
	exists, cordoned bool
	allocatable      events.Resources
	tenants          []tenant
	suspicion        *events.Suspicion
}

// nodes knows who has had which node.
type nodes struct {
	past map[string]*series[nodeState]
	// used is the present sum over the nodes that exist.
	used events.Resources

	pods  map[types.UID]room
	holds map[types.NamespacedName][]room
	// edited has the tenants of the nodes that the present message touched.
	edited map[string][]tenant
}

func newNodes() *nodes {
	return &nodes{
		past: map[string]*series[nodeState]{}, edited: map[string][]tenant{},
		pods: map[types.UID]room{}, holds: map[types.NamespacedName][]room{},
	}
}

func (c *Chronicle) followRoom(changes *cluster.Changes) {
	for pod := range changes.Pods {
		c.followPod(pod)
	}
	for pod := range changes.Assigned {
		c.followPod(pod)
	}
	for gang := range changes.Replanned {
		c.followHolds(gang)
	}
	for gang := range changes.Reserved {
		c.followHolds(gang)
	}
	if changes.NodeFacts {
		for node := range changes.Nodes {
			c.nodes.edit(node.Name)
		}
	}
	for node := range changes.Suspected {
		c.nodes.edit(node.Name)
	}
	for name, tenants := range c.nodes.edited {
		next := nodeState{tenants: tenants}
		if node := c.Moment.ExistingNode(name); node != nil {
			next.exists, next.cordoned, next.allocatable, next.suspicion = true, node.Cordoned, node.Allocatable, node.Suspicion
		}
		c.nodes.record(name, c.End, next)
		c.steps += 1 + len(tenants)
	}
	if len(c.nodes.edited) > 0 {
		c.nodes.edited = map[string][]tenant{}
	}
}

func (c *Chronicle) followPod(pod *cluster.Pod) {
	old, next := c.nodes.pods[pod.UID], room{}
	if pod.Stage != cluster.Gone {
		next = room{pod.Location(), tenant{requests: pod.Needs.Requests}}
		if pod.Gang != nil {
			next.lane = c.latest[pod.Gang.Key]
		}
	}
	if old.node == next.node && old.lane == next.lane && slices.Equal(old.requests, next.requests) {
		return
	}
	c.nodes.take(old, -1)
	c.nodes.take(next, +1)
	c.nodes.pods[pod.UID] = next
	if pod.Stage == cluster.Gone {
		delete(c.nodes.pods, pod.UID)
	}
	if old.lane != next.lane || !slices.Equal(old.requests, next.requests) {
		old.lane.ask(old.requests, -1)
		next.lane.ask(next.requests, +1)
	}
}

func (l *lane) ask(requests events.Resources, sign int) {
	if l == nil {
		return
	}
	if l.asks = l.asks.Plus(requests, sign); l.asks.Get(corev1.ResourcePods) >= l.size.Get(corev1.ResourcePods) {
		l.size = l.asks
	}
}

func (c *Chronicle) followHolds(gang *cluster.Gang) {
	for _, old := range c.nodes.holds[gang.Key] {
		c.nodes.take(old, -1)
	}
	delete(c.nodes.holds, gang.Key)
	keep := func(node string, requests events.Resources) {
		next := room{node, tenant{c.latest[gang.Key], true, requests}}
		c.nodes.take(next, +1)
		c.nodes.holds[gang.Key] = append(c.nodes.holds[gang.Key], next)
	}
	for _, hold := range gang.Holds() {
		for _, node := range hold.Nodes {
			keep(node, hold.Needs.Requests)
		}
	}
	for _, seat := range gang.Seats() {
		if pod := gang.Pods[seat.Pod]; pod != nil && seat.Free {
			keep(seat.Node, pod.Needs.Requests)
		}
	}
}

// edit returns tenants that may be changed without changing the past.
func (n *nodes) edit(name string) []tenant {
	if n.past[name] == nil {
		n.past[name] = &series[nodeState]{}
	}
	if _, begun := n.edited[name]; !begun {
		n.edited[name] = slices.Clone(n.past[name].last().value.tenants)
	}
	return n.edited[name]
}

func (n *nodes) take(r room, sign int) {
	if r.node == "" {
		return
	}
	tenants := n.edit(r.node)
	at := slices.IndexFunc(tenants, func(t tenant) bool { return t.lane == r.lane && t.held == r.held })
	if at < 0 {
		at = len(tenants)
		tenants = append(tenants, tenant{lane: r.lane, held: r.held})
	}
	tenants[at].requests = tenants[at].requests.Plus(r.requests, sign)
	n.edited[r.node] = tenants
}

func (n *nodes) record(name string, at Instant, next nodeState) {
	next.tenants = slices.DeleteFunc(next.tenants, func(t tenant) bool { return len(t.requests) == 0 })
	n.count(n.past[name].last().value, -1)
	n.count(next, +1)
	n.past[name].set(at, next)
}

func (n *nodes) count(node nodeState, sign int) {
	if !node.exists {
		return
	}
	for _, t := range node.tenants {
		if !t.held {
			n.used = n.used.Plus(t.requests, sign)
		}
	}
}

func (n *nodes) forget(before Instant) {
	for name, node := range n.past {
		node.forget(before)
		if last := node.last().value; len(*node) == 1 && !last.exists && len(last.tenants) == 0 {
			delete(n.past, name)
		}
	}
}
