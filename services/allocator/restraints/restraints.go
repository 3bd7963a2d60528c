// Package restraints keeps the pauses that hold a gang back from reserving and evicting. They last for
// hours, so they are in the log, where a checkpoint or a new leader finds them.
package restraints

import (
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Book is the state's restraints, with one cycle's edits. The zero value has none.
type Book struct {
	edited map[*cluster.Gang]*events.Restraint
}

// Of returns a gang's restraint, which may be empty.
func (b *Book) Of(gang *cluster.Gang) events.Restraint {
	if edited := b.edited[gang]; edited != nil {
		return *edited
	}
	return ptr.Deref(gang.Restraint, events.Restraint{})
}

// Set replaces the restraint of a gang that has a PodGroup.
func (b *Book) Set(gang *cluster.Gang, restraint events.Restraint) {
	if b.edited == nil {
		b.edited = map[*cluster.Gang]*events.Restraint{}
	}
	restraint.Group = gang.Group.Object
	b.edited[gang] = &restraint
}

// Decisions ends a cycle, and returns its edits.
func (b *Book) Decisions() (decisions []events.Event) {
	if b.edited == nil {
		return nil
	}
	for _, gang := range slices.SortedFunc(maps.Keys(b.edited), cluster.ByArrival) {
		decisions = append(decisions, b.edited[gang])
	}
	b.edited = nil
	return decisions
}
