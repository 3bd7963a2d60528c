package explain

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/trial"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Room is what is left on the nodes that could take the gang's stuck member if they were empty.
type Room struct {
	Nodes    int              `json:"nodes"`
	Suitable int              `json:"suitable"`
	Free     events.Resources `json:"free,omitempty"`
	// Most is the most that one node has free, of each resource.
	Most events.Resources `json:"most,omitempty"`
}

// survey is the cluster as one member that found no room sees it. It only picks what is worth a trial.
type survey struct {
	*trial.Cluster
	gang  *cluster.Gang
	why   *events.Reason
	stuck *events.Template
	// nodes are all that exist, and suitable those that could take the member if they were empty, by name.
	nodes, suitable []*events.Node
	// empty has one node at a time, for the allocator's own filters to judge.
	empty *placement.Fleet
	probe *placement.Probe
}

// newSurvey returns nil if the reason is about no member that the gang still has.
func newSurvey(c *trial.Cluster, gang *cluster.Gang, why *events.Reason) *survey {
	if stuck := stuckMember(gang, why); stuck != nil {
		return surveyOf(c, gang, why, stuck)
	}
	return nil
}

func surveyOf(c *trial.Cluster, gang *cluster.Gang, why *events.Reason, stuck *events.Template) *survey {
	s := &survey{Cluster: c, gang: gang, why: why, stuck: stuck, empty: placement.NewFleet(cluster.New(), nil)}
	s.probe = s.empty.NewProbe(&s.stuck.Needs, c.NodeGroupsOf(gang.Group.Queue))
	for _, name := range slices.Sorted(maps.Keys(c.Nodes)) {
		if node := c.Nodes[name].Node; node != nil {
			s.nodes = append(s.nodes, node)
			if s.suits(node) {
				s.suitable = append(s.suitable, node)
			}
		}
	}
	return s
}

func stuckMember(gang *cluster.Gang, why *events.Reason) *events.Template {
	var templates []*events.Template
	for _, pod := range podsOf(gang, isUnbound) {
		templates = append(templates, &pod.Template)
	}
	for _, promise := range gang.Promised() {
		templates = append(templates, promise.Template)
	}
	for _, hold := range gang.Holds() {
		templates = append(templates, &hold.Template)
	}
	// A reason leaves out the count of pods, and any amount of zero.
	requests := why.Asks.Plus(events.Resources{{Name: corev1.ResourcePods, Value: 1}}, 1)
	for _, template := range templates {
		if template.Role == why.Name && slices.Equal(template.Needs.Requests.Plus(nil, 0), requests) {
			return template
		}
	}
	return nil
}

func (s *survey) suits(node *events.Node) bool {
	defer s.empty.Set(node.Name, nil)
	s.empty.Set(node.Name, &cluster.Node{Node: node})
	return s.probe.Suits(node.Name)
}

func (s *survey) free(node *events.Node, name corev1.ResourceName) int64 {
	return max(0, node.Allocatable.Get(name)-s.Nodes[node.Name].Used.Get(name))
}

func (s *survey) room() *Room {
	room := &Room{Nodes: len(s.nodes), Suitable: len(s.suitable)}
	for _, asked := range s.why.Asks {
		free, most := events.Amount{Name: asked.Name}, events.Amount{Name: asked.Name}
		for _, node := range s.suitable {
			free.Value, most.Value = free.Value+s.free(node, asked.Name), max(most.Value, s.free(node, asked.Name))
		}
		room.Free = append(room.Free, free)
		room.Most = append(room.Most, most)
	}
	return room
}

// scarce is the resource that most nodes lack. If rules and not amounts keep the member out, every pod is a suspect.
func (s *survey) scarce() corev1.ResourceName {
	if s.why.Cause == events.OthersAnnounced {
		return s.scarcest().Name
	}
	worst := events.Obstacle{Name: string(corev1.ResourcePods)}
	for _, obstacle := range s.why.Obstacles {
		if obstacle.Constraint == events.Occupied && obstacle.Nodes > worst.Nodes {
			worst = obstacle
		}
	}
	kept := slices.ContainsFunc(s.why.Obstacles, func(o events.Obstacle) bool {
		return o.Constraint == events.Nominated || o.Constraint == events.Reserved || o.Constraint == events.Held || isCeiling(o)
	})
	if kept && worst.Nodes == 0 && len(s.why.Asks) > 0 {
		return s.scarcest().Name
	}
	return corev1.ResourceName(worst.Name)
}

// occupants lists who has the scarce resource on suitable nodes, node by node. The nodes that the fewest share come first.
func (s *survey) occupants() (ordered []Blocker) {
	onNode := s.occupantsByNode()
	var nodes []string
	for _, node := range s.suitable {
		if sharers := onNode[node.Name]; len(sharers) > 0 {
			nodes = append(nodes, node.Name)
			slices.SortFunc(sharers, func(a, b *Blocker) int { return largestFirst(*a, *b) })
		}
	}
	slices.SortStableFunc(nodes, func(a, b string) int {
		return cmp.Or(len(onNode[a])-len(onNode[b]), cmp.Compare(onNode[b][0].size(), onNode[a][0].size()))
	})
	var listed cluster.Set[*Blocker]
	for _, node := range nodes {
		for _, b := range onNode[node] {
			if !listed.Has(b) {
				listed.Add(b)
				slices.Sort(b.Nodes)
				ordered = append(ordered, *b)
			}
		}
	}
	return ordered
}

func (s *survey) occupantsByNode() map[string][]*Blocker {
	scarce, onNode := s.scarce(), make(map[string][]*Blocker, len(s.suitable))
	for _, node := range s.suitable {
		onNode[node.Name] = nil
	}
	add := func(b *Blocker, node string, requests events.Resources) {
		sharers, suits := onNode[node]
		if !suits || requests.Get(scarce) == 0 {
			return
		}
		b.Amounts = b.Amounts.Plus(events.Resources{{Name: scarce, Value: requests.Get(scarce)}}, 1)
		if !slices.Contains(sharers, b) {
			onNode[node] = append(sharers, b)
			b.Nodes = append(b.Nodes, node)
		}
	}
	for _, pod := range s.Pods {
		if pod.Gang == nil && pod.Needs.Requests.Get(scarce) > 0 {
			add(new(podBlocker(pod.Pod, uses)), pod.Location(), pod.Needs.Requests)
		}
	}
	for _, pod := range s.Nominated {
		if pod.Priority >= s.PriorityAgainstNominees(s.gang) {
			add(new(podBlocker(pod, isNominated)), pod.Nominated, pod.Needs.Requests)
		}
	}
	for _, gang := range s.Gangs {
		if gang != s.gang && (len(gang.Used) > 0 || gang.Reservation != nil) {
			b := new(blocker(gang, uses))
			eachTaken(gang, func(node string, requests events.Resources) { add(b, node, requests) })
			taken := b.Amounts
			eachSeat(gang, func(node string, requests events.Resources) { add(b, node, requests) })
			if len(taken) == 0 {
				b.How = hasReserved
			} else {
				b.Reserved = b.Amounts.Plus(taken, -1)
			}
			for _, hold := range gang.Holds() {
				here := cluster.Where(slices.Values(hold.Nodes), func(node string) bool { _, suits := onNode[node]; return suits })
				b.Held = b.Held.Plus(events.Resources{{Name: scarce, Value: hold.Needs.Requests.Get(scarce)}}, len(here))
			}
		}
	}
	return onNode
}

// eachTaken visits the room that a gang uses or holds.
func eachTaken(gang *cluster.Gang, visit func(node string, requests events.Resources)) {
	for _, pod := range gang.Pods {
		visit(pod.Location(), pod.Needs.Requests)
	}
	for _, hold := range gang.Holds() {
		for _, node := range hold.Nodes {
			visit(node, hold.Needs.Requests)
		}
	}
}

// eachSeat visits the room that a gang has reserved.
func eachSeat(gang *cluster.Gang, visit func(node string, requests events.Resources)) {
	podless := map[string]events.Resources{}
	for _, hold := range gang.Holds() {
		podless[hold.Role] = hold.Needs.Requests
	}
	for _, promise := range gang.Promised() {
		podless[promise.Role] = promise.Needs.Requests
	}
	for _, seat := range gang.Seats() {
		if pod := gang.Pods[seat.Pod]; pod != nil {
			visit(seat.Node, pod.Needs.Requests)
		} else if seat.Pod == "" {
			visit(seat.Node, podless[seat.Role])
		}
	}
}
