package placement

import (
	"iter"
	"maps"
	"math"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Occupant is a pod that takes room on a node, or a member for which room is held.
type Occupant struct {
	*events.Template
	Namespace, Node string
	// Leaving is set for a terminating pod. It counts for required affinity and anti-affinity, but not for topology spread or preferences.
	Leaving bool
	// Nominated is set for a pod that another scheduler has yet to bind. It may never come, so it only keeps pods away.
	Nominated bool

	gone bool
}

// Census indexes occupants by label and host port, so that evaluating a selector need not scan every pod.
type Census struct {
	state     *cluster.State
	occupants map[types.UID]*Occupant
	byLabel   map[label]*occupantList
	byPort    cluster.Index[int32, *Occupant]

	// existingTerms are the required anti-affinity terms of occupants, by ID. existingTermsByLabel indexes
	// each by labels that its selector requires, or by the empty label if it requires none.
	existingTerms        map[string]*existingTerm
	existingTermsByLabel cluster.Index[label, *existingTerm]

	changed []*Occupant
}

// occupantList is the occupants that have one label. Removed ones are only marked, until they are more than half of the list.
type occupantList struct {
	list []*Occupant
	gone int
}

// existingTerm is a required anti-affinity term, and the occupants that have it.
type existingTerm struct {
	*term
	owners       cluster.Set[*Occupant]
	indexedUnder []label
}

func newCensus(state *cluster.State) *Census {
	return &Census{
		state: state, occupants: make(map[types.UID]*Occupant, len(state.Pods)), byLabel: map[label]*occupantList{},
		byPort: cluster.Index[int32, *Occupant]{}, existingTerms: map[string]*existingTerm{}, existingTermsByLabel: cluster.Index[label, *existingTerm]{},
	}
}

// Set records where an occupant is. One with no node is removed.
func (c *Census) Set(id types.UID, now Occupant) {
	old := c.occupants[id]
	if old != nil && old.Node == now.Node && old.Leaving == now.Leaving && maps.Equal(old.Labels, now.Labels) {
		old.Template = now.Template // its ports and anti-affinity are immutable, so the indexes stay valid
		return
	}
	if old != nil {
		c.unindex(old)
		delete(c.occupants, id)
	}
	if now.Node != "" {
		c.occupants[id] = &now
		c.index(&now)
	}
}

// restrictsOthers reports whether an occupant can keep other pods off a node by anything but its requests.
func restrictsOthers(o *Occupant) bool {
	return len(o.Needs.Peers.AntiAffinity)+len(o.Needs.Peers.Ports)+len(o.Volumes) > 0
}

// Get returns an occupant, which has no node if the census does not have it.
func (c *Census) Get(id types.UID) Occupant { return ptr.Deref(c.occupants[id], Occupant{}) }

// Changed returns the occupants that were added, removed or changed since the last call.
func (c *Census) Changed() []*Occupant {
	changed := c.changed
	c.changed = nil
	return changed
}

// Quietly runs a what-if change without reporting it to Changed, so that no waiting gang is requeued for it.
func (c *Census) Quietly(change func()) {
	changed := len(c.changed)
	change()
	c.changed = c.changed[:changed]
}

func (c *Census) index(o *Occupant) {
	c.changed = append(c.changed, o)
	for key, value := range o.Labels {
		b := c.byLabel[label{key, value}]
		if b == nil {
			b = &occupantList{}
			c.byLabel[label{key, value}] = b
		}
		b.list = append(b.list, o)
	}
	for _, port := range o.Needs.Peers.Ports {
		c.byPort.Add(port.Port, o)
	}
	for _, given := range o.Needs.Peers.AntiAffinity {
		e := c.existingTerms[termID(given, o.Namespace)]
		if e == nil {
			e = c.addExistingTerm(c.parseTerm(given, o.Namespace))
		}
		e.owners.Add(o)
	}
}

// addExistingTerm indexes a term by the requirement that the fewest other terms share, which is usually a label that names one job.
func (c *Census) addExistingTerm(t *term) *existingTerm {
	e := &existingTerm{term: t, indexedUnder: []label{{}}}
	if lists := t.alternatives(); len(lists) > 0 {
		e.indexedUnder = slices.MinFunc(lists, func(a, b []label) int { return len(c.existingTermsByLabel[a[0]]) - len(c.existingTermsByLabel[b[0]]) })
	}
	for _, l := range e.indexedUnder {
		c.existingTermsByLabel.Add(l, e)
	}
	c.existingTerms[t.id] = e
	return e
}

func (c *Census) unindex(o *Occupant) {
	c.changed = append(c.changed, o)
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
		e := c.existingTerms[termID(given, o.Namespace)]
		if e == nil {
			continue // the pod has the term twice
		}
		delete(e.owners, o)
		if len(e.owners) == 0 {
			delete(c.existingTerms, e.id)
			for _, l := range e.indexedUnder {
				c.existingTermsByLabel.Remove(l, e)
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

// existingTermsMatching returns, in a fixed order, the occupants' anti-affinity terms that match a pod.
func (c *Census) existingTermsMatching(namespace string, podLabels map[string]string) (terms []*existingTerm) {
	if len(c.existingTerms) == 0 {
		return nil
	}
	consider := func(l label) {
		for e := range c.existingTermsByLabel[l] {
			if e.matches(namespace, podLabels) {
				terms = append(terms, e)
			}
		}
	}
	consider(label{})
	for key, value := range podLabels {
		consider(label{key, value})
	}
	slices.SortFunc(terms, func(a, b *existingTerm) int { return strings.Compare(a.id, b.id) })
	return terms
}
