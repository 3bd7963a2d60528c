package placement

import (
	"iter"
	"maps"
	"math"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Occupant is a pod that takes room on a node, or a member for which room is held.
type Occupant struct {
	*events.Template
	Namespace, Node string
	// Leaving pods still attract and repel, but do not count for topology spread.
	Leaving bool

	gone bool
}

// Census indexes occupants, so that a rule about some pods costs no look at the rest.
type Census struct {
	state     *cluster.State
	occupants map[types.UID]*Occupant
	byLabel   map[label]*bearers
	byPort    cluster.Index[int32, *Occupant]

	// wards are the anti-affinity terms of occupants. They are filed under labels of the pods that they repel, or else under no label.
	wards        map[string]*ward
	wardsByLabel cluster.Index[label, *ward]

	stirred []*Occupant
}

// bearers are the occupants with one label. Those that have gone are swept out once they are half of the list.
type bearers struct {
	list []*Occupant
	gone int
}

type ward struct {
	*term
	owners cluster.Set[*Occupant]
	filed  []label
}

func newCensus(state *cluster.State) *Census {
	return &Census{
		state: state, occupants: make(map[types.UID]*Occupant, len(state.Pods)), byLabel: map[label]*bearers{},
		byPort: cluster.Index[int32, *Occupant]{}, wards: map[string]*ward{}, wardsByLabel: cluster.Index[label, *ward]{},
	}
}

// Set records where an occupant is. One with no node is removed.
func (c *Census) Set(id types.UID, now Occupant) {
	old := c.occupants[id]
	if old != nil && old.Node == now.Node && old.Leaving == now.Leaving && maps.Equal(old.Labels, now.Labels) {
		old.Template = now.Template // the rest of a pod's footprint cannot change
		return
	}
	if old != nil {
		c.unfile(old)
		delete(c.occupants, id)
	}
	if now.Node != "" {
		c.occupants[id] = &now
		c.file(&now)
	}
}

// hasFootprint reports whether an occupant keeps other pods away by more than its size.
func hasFootprint(o *Occupant) bool {
	return len(o.Needs.Peers.AntiAffinity)+len(o.Needs.Peers.Ports)+len(o.Volumes) > 0
}

// Stirred returns the occupants that have come, gone or changed since the last call.
func (c *Census) Stirred() []*Occupant {
	stirred := c.stirred
	c.stirred = nil
	return stirred
}

// Quietly runs a change that stirs nobody, because it only plans.
func (c *Census) Quietly(change func()) {
	stirred := len(c.stirred)
	change()
	c.stirred = c.stirred[:stirred]
}

func (c *Census) file(o *Occupant) {
	c.stirred = append(c.stirred, o)
	for key, value := range o.Labels {
		b := c.byLabel[label{key, value}]
		if b == nil {
			b = &bearers{}
			c.byLabel[label{key, value}] = b
		}
		b.list = append(b.list, o)
	}
	for _, port := range o.Needs.Peers.Ports {
		c.byPort.Add(port.Port, o)
	}
	for _, given := range o.Needs.Peers.AntiAffinity {
		w := c.wards[termID(given, o.Namespace)]
		if w == nil {
			w = c.addWard(c.parseTerm(given, o.Namespace))
		}
		w.owners.Add(o)
	}
}

// addWard files it where the fewest others are, which is under the label that tells jobs apart.
func (c *Census) addWard(t *term) *ward {
	w := &ward{term: t, filed: []label{{}}}
	if lists := t.alternatives(); len(lists) > 0 {
		w.filed = slices.MinFunc(lists, func(a, b []label) int { return len(c.wardsByLabel[a[0]]) - len(c.wardsByLabel[b[0]]) })
	}
	for _, l := range w.filed {
		c.wardsByLabel.Add(l, w)
	}
	c.wards[t.id] = w
	return w
}

func (c *Census) unfile(o *Occupant) {
	c.stirred = append(c.stirred, o)
	o.gone = true
	for key, value := range o.Labels {
		b := c.byLabel[label{key, value}]
		if b.gone++; b.gone == len(b.list) {
			delete(c.byLabel, label{key, value})
		} else if b.gone > len(b.list)/2 {
			b.list, b.gone = slices.DeleteFunc(b.list, func(o *Occupant) bool { return o.gone }), 0
		}
	}
	for _, port := range o.Needs.Peers.Ports {
		c.byPort.Remove(port.Port, o)
	}
	for _, given := range o.Needs.Peers.AntiAffinity {
		w := c.wards[termID(given, o.Namespace)]
		if w == nil {
			continue // the pod has the term twice
		}
		delete(w.owners, o)
		if len(w.owners) == 0 {
			delete(c.wards, w.id)
			for _, l := range w.filed {
				c.wardsByLabel.Remove(l, w)
			}
		}
	}
}

// matching yields the occupants that a term matches, in no order.
func (c *Census) matching(t *term) iter.Seq[*Occupant] {
	return func(yield func(*Occupant) bool) {
		if _, possible := t.selector.Requirements(); !possible {
			return
		}
		for o := range c.candidates(t) {
			if !o.gone && t.matches(o.Namespace, o.Labels) && !yield(o) {
				return
			}
		}
	}
}

func (c *Census) candidates(t *term) iter.Seq[*Occupant] {
	lists := t.alternatives()
	if len(lists) == 0 {
		return maps.Values(c.occupants)
	}
	var rarest [][]*Occupant
	fewest := math.MaxInt
	for _, list := range lists {
		var found [][]*Occupant
		total := 0
		for _, l := range list {
			if b := c.byLabel[l]; b != nil {
				found = append(found, b.list)
				total += len(b.list)
			}
		}
		if total < fewest {
			rarest, fewest = found, total
		}
	}
	return slices.Values(slices.Concat(rarest...))
}

// wardsAgainst returns, in a fixed order, the occupants' anti-affinity terms that match a pod.
func (c *Census) wardsAgainst(namespace string, podLabels map[string]string) (against []*ward) {
	if len(c.wards) == 0 {
		return nil
	}
	consider := func(l label) {
		for w := range c.wardsByLabel[l] {
			if w.matches(namespace, podLabels) {
				against = append(against, w)
			}
		}
	}
	consider(label{})
	for key, value := range podLabels {
		consider(label{key, value})
	}
	slices.SortFunc(against, func(a, b *ward) int { return strings.Compare(a.id, b.id) })
	return against
}
