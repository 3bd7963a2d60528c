package limits

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// guarantees are the trees, narrowest first for each resource.
type guarantees struct {
	trees  []*tree
	byKey  map[treeKey]*tree
	owners map[corev1.ResourceName]map[*cluster.Queue]*owner
}

// owner is a queue whose guarantee of one resource counts.
type owner struct {
	queue     *cluster.Queue
	guarantee int64
	area      *area
	// parts are of that area. The guarantee is kept in each too, since the owner's pods may tolerate no more.
	parts []*area
}

// area is the nodes that some owners can use.
type area struct {
	nodes quota.Scope
	// room is what they have.
	room int64
}

func (a *area) within(other *area) bool {
	for kind := range a.nodes {
		if !other.nodes.Has(kind) {
			return false
		}
	}
	return true
}

// name is recorded in reservations. It spells out the node groups, so that it still holds in a log whose names are replaced.
func (a *area) name() string {
	var kinds []string
	for kind := range a.nodes {
		kinds = append(kinds, strings.TrimSpace(fmt.Sprintf("%s:%d %s", kind.Group, kind.Access, kind.Taints)))
	}
	slices.Sort(kinds)
	return strings.Join(kinds, ",")
}

// survey works out the trees of one resource.
type survey struct {
	state    *cluster.State
	resource corev1.ResourceName
	// sizes has the kinds of node that have any of it.
	sizes    map[quota.NodeKind]int64
	owners   map[*cluster.Queue]*owner
	tolerant map[*cluster.Queue]tolerance
}

// newGuarantees returns trees with no use yet. sizes sums the nodes of each kind.
func newGuarantees(state *cluster.State, sizes map[quota.NodeKind]events.Resources, tolerant map[*cluster.Queue]tolerance) guarantees {
	g := guarantees{byKey: map[treeKey]*tree{}, owners: map[corev1.ResourceName]map[*cluster.Queue]*owner{}}
	surveys := map[corev1.ResourceName]*survey{}
	var visit func(*cluster.Queue)
	visit = func(parent *cluster.Queue) {
		for _, queue := range parent.Children {
			if !queue.Open() || queue.LimitsUnknown {
				continue // nothing could start in the room
			}
			for _, amount := range queue.Guarantee {
				if queue.Fault != "" || quota.Guarantee(state, queue, amount.Name) == 0 {
					continue
				}
				if surveys[amount.Name] == nil {
					surveys[amount.Name] = newSurvey(state, amount.Name, sizes, tolerant)
				}
				surveys[amount.Name].owners[queue] = &owner{queue: queue, guarantee: amount.Value}
			}
			visit(queue)
		}
	}
	if root := state.ExistingQueue(events.RootQueue); root != nil {
		visit(root)
	}
	for _, name := range slices.Sorted(maps.Keys(surveys)) {
		g.owners[name] = surveys[name].owners
		for _, t := range surveys[name].trees() {
			g.trees, g.byKey[t.treeKey] = append(g.trees, t), t
		}
	}
	return g
}

func newSurvey(state *cluster.State, resource corev1.ResourceName, sizes map[quota.NodeKind]events.Resources, tolerant map[*cluster.Queue]tolerance) *survey {
	s := &survey{state: state, resource: resource, sizes: map[quota.NodeKind]int64{}, owners: map[*cluster.Queue]*owner{}, tolerant: tolerant}
	for kind, size := range sizes {
		if size.Get(resource) > 0 {
			s.sizes[kind] = size.Get(resource)
		}
	}
	return s
}

func (s *survey) trees() (trees []*tree) {
	areas := s.findAreas()
	s.scale()
	plant := func(name string, a *area) {
		var nodes quota.Scope
		var room int64
		if a != nil {
			nodes, room = a.nodes, a.room
		}
		trees = append(trees, newTree(s.state, treeKey{s.resource, name}, nodes, room, func(queue *cluster.Queue) (guarantee, usable int64) {
			switch o := s.ownerIn(a, queue); {
			case o == nil:
				return 0, 0
			case a == nil:
				return o.guarantee, o.guarantee
			default:
				return o.guarantee, min(o.area.room, a.room)
			}
		}))
	}
	for _, a := range areas {
		plant(a.name(), a)
	}
	if s.anyUnderCapability() {
		plant("", nil)
	}
	return trees
}

func (s *survey) anyUnderCapability() bool {
	for queue := range s.owners {
		for above := queue.Up; above != nil; above = above.Up {
			if _, capped := above.Capability.Lookup(s.resource); capped {
				return true
			}
		}
	}
	return false
}

// ownerIn returns nil unless a queue's guarantee must be met within an area. A nil area is the whole cluster.
func (s *survey) ownerIn(a *area, queue *cluster.Queue) *owner {
	if o := s.owners[queue]; o != nil && (a == nil || o.area == a || o.area.within(a) || slices.Contains(o.parts, a)) {
		return o
	}
	return nil
}

// findAreas gives each owner its own, and returns them with the unions of those that overlap, the smallest first.
func (s *survey) findAreas() []*area {
	alike := map[string][]*owner{}
	for queue, o := range s.owners {
		key := fmt.Sprint(accessOf(queue), s.tolerant[queue], string(events.JSON(s.groupsOf(queue))))
		alike[key] = append(alike[key], o)
	}
	byName := map[string]*area{}
	intern := func(a *area) *area {
		name := a.name()
		if known := byName[name]; known != nil {
			return known
		}
		byName[name] = a
		return a
	}
	for _, owners := range alike {
		whole, parts := s.reachOf(owners[0].queue, s.promised(owners))
		a := intern(s.areaOf(whole))
		for _, o := range owners {
			o.area = a
		}
		for _, part := range parts {
			a := intern(s.areaOf(part))
			for _, o := range owners {
				o.parts = append(o.parts, a)
			}
		}
	}
	for _, union := range s.unions(slices.Collect(maps.Values(byName))) {
		intern(union)
	}
	var areas []*area
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if byName[name].room > 0 {
			areas = append(areas, byName[name])
		}
	}
	slices.SortStableFunc(areas, func(a, b *area) int { return cmp.Compare(a.room, b.room) })
	return areas
}

// groupsOf adds to a queue's forbidden node groups those where it may use none of the resource.
func (s *survey) groupsOf(queue *cluster.Queue) events.NodeGroups {
	groups := s.state.NodeGroupsOf(queue.Name)
	for _, limit := range queue.NodeGroupLimits {
		if most, limited := limit.Amounts.Lookup(s.resource); limited && most == 0 {
			groups.Forbidden = append(slices.Clip(groups.Forbidden), limit.Group)
		}
	}
	return groups
}

// accessOf returns the least that a queue's pods can be expected to need of a node. Those of one that is guaranteed devices ask for them.
func accessOf(queue *cluster.Queue) quota.Access {
	if len(queue.Guarantee.Extended()) > 0 {
		return quota.ForDevices
	}
	return quota.Untainted
}

// reach is the nodes of some groups that need no more than the least access, or have taints that are tolerated.
type reach struct {
	groups    events.NodeGroups
	least     quota.Access
	tolerated []string
}

func (r reach) has(kind quota.NodeKind) bool {
	return r.groups.Allows(kind.Group) && (kind.Access >= r.least || slices.Contains(r.tolerated, kind.Taints))
}

// maxParts bounds the trees that one kind of owner adds.
const maxParts = 8

// reachOf returns the surest nodes that could meet what a queue and those like it are promised. If that takes taints
// which none of its pods tolerates, it also returns the parts to which it may turn out to be confined.
func (s *survey) reachOf(queue *cluster.Queue, promised int64) (whole reach, parts []reach) {
	groups, t := s.groupsOf(queue), s.tolerant[queue]
	known := reach{groups, quota.ForDevices, t.some}
	for _, r := range []reach{{groups, accessOf(queue), t.all}, {groups, accessOf(queue), t.some}, known} {
		if s.sizeOf(r) >= promised {
			return r, nil
		}
	}
	whole = reach{groups: groups, least: quota.Tainted}
	if len(t.some) > 0 {
		return whole, []reach{known}
	}
	var others cluster.Set[string]
	for kind := range s.sizes {
		if whole.has(kind) && !known.has(kind) {
			others.Add(kind.Taints)
		}
	}
	for _, taints := range slices.Sorted(maps.Keys(others)) {
		if part := (reach{groups, quota.ForDevices, []string{taints}}); len(parts) < maxParts && s.sizeOf(part) >= promised {
			parts = append(parts, part)
		}
	}
	return whole, parts
}

// sizeOf counts the nodes that are out of service too, since they will be back.
func (s *survey) sizeOf(r reach) (sum int64) {
	for kind, size := range s.sizes {
		if r.has(kind) {
			sum += size
		}
	}
	return sum
}

func (s *survey) areaOf(r reach) *area {
	a := &area{nodes: quota.Scope{}}
	for kind, size := range s.sizes {
		if r.has(kind) && kind.InService {
			a.nodes[kind], a.room = struct{}{}, a.room+size
		}
	}
	return a
}

// promised sums guarantees. That of a parent and those of its children overlap.
func (s *survey) promised(owners []*owner) int64 {
	var among cluster.Set[*owner]
	among.Add(owners...)
	return s.wants(s.state.Queues[events.RootQueue], func(queue *cluster.Queue) bool { return among.Has(s.owners[queue]) }, map[*cluster.Queue]int64{})
}

// unions joins the areas that overlap, since their owners compete for all of that.
func (s *survey) unions(areas []*area) (unions []*area) {
	for _, a := range areas {
		joined := &area{nodes: maps.Clone(a.nodes)}
		unions = slices.DeleteFunc(unions, func(other *area) bool {
			for kind := range a.nodes {
				if other.nodes.Has(kind) {
					maps.Copy(joined.nodes, other.nodes)
					return true
				}
			}
			return false
		})
		unions = append(unions, joined)
	}
	for _, union := range unions {
		for kind := range union.nodes {
			union.room += s.sizes[kind]
		}
	}
	return unions
}

// wants returns what it takes to meet the guarantees that count in a queue's family, and notes that for each member.
func (s *survey) wants(queue *cluster.Queue, counts func(*cluster.Queue) bool, each map[*cluster.Queue]int64) (sum int64) {
	for _, child := range queue.Children {
		sum += s.wants(child, counts, each)
	}
	if counts(queue) {
		sum = max(sum, s.owners[queue].guarantee)
	}
	if most, capped := queue.Capability.Lookup(s.resource); capped {
		sum = min(sum, most)
	}
	each[queue] = sum
	return sum
}

// scale gives siblings that are guaranteed more than a capability above them the same part of their guarantees.
// Too few nodes scale nothing: that would keep every owner from a gang of its guarantee's size, though the nodes could take one.
func (s *survey) scale() {
	root, wants := s.state.Queues[events.RootQueue], map[*cluster.Queue]int64{}
	counts := func(queue *cluster.Queue) bool { return s.owners[queue] != nil }
	var give func(queue *cluster.Queue, part int64)
	give = func(queue *cluster.Queue, part int64) {
		if counts(queue) {
			s.owners[queue].guarantee = min(s.owners[queue].guarantee, part)
		}
		var wanted int64
		for _, child := range queue.Children {
			wanted += wants[child]
		}
		for _, child := range queue.Children {
			give(child, partOf(wants[child], min(part, wanted), wanted))
		}
	}
	give(root, s.wants(root, counts, wants))
}

// partOf returns amount × part ÷ whole, rounded down. The part is at most the whole.
func partOf(amount, part, whole int64) int64 {
	if part >= whole {
		return amount
	}
	high, low := bits.Mul64(uint64(amount), uint64(part))
	quotient, _ := bits.Div64(high, low, uint64(whole))
	return int64(quotient)
}
