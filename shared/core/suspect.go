package core

import (
	"cmp"
	"errors"
	"slices"
	"sort"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/reason"
)

// quarantineTime is how long an object is kept from the cores. It, the cluster or Muster may have changed by then.
const quarantineTime = 10 * time.Minute

// ErrNoSuspect means that a core panics whichever gangs and jobs are kept from it.
var ErrNoSuspect = errors.New("no gang or job is the cause")

// Suspect finds the PodGroup or job on which the driver's core panics, by asking new cores about copies of the state.
// It returns nil if a new core does not panic at all. changes are those that the core was last told of.
func (d *Driver) Suspect(changes *cluster.Changes, panicked error) (*events.Quarantine, error) {
	snapshot, suspects := d.state.Snapshot(), suspectsIn(d.state, changes)
	quarantine := func(object events.Object) *events.Quarantine {
		return &events.Quarantine{
			Service: d.lead.Service, Object: object, Until: d.state.Now.Add(quarantineTime).Truncate(time.Second),
			Message: reason.Clip(panicked.Error(), reason.MaxBytes/2),
		}
	}
	// survives reports whether a core gets through a cycle without the first so many suspects.
	survives := func(without int) bool {
		all := slices.Clip(snapshot)
		for _, suspect := range suspects[:min(without, len(suspects))] {
			all = append(all, quarantine(suspect))
		}
		state := cluster.New()
		message := events.Message{Sequence: d.state.Sequence, Time: d.state.Now, Events: all}
		return Contain(func() { NewDriver(d.lead, d.newCore, state).Step(message, state.Fold(message)) }) == nil
	}
	if survives(0) {
		return nil, nil
	}
	// Each try copies the cluster, and the cause is mostly among the first. So the search doubles, and then halves.
	fails, enough := 0, 1
	for ; !survives(enough); fails, enough = enough, 2*enough {
		if enough >= len(suspects) {
			return nil, ErrNoSuspect
		}
	}
	return quarantine(suspects[fails+sort.Search(enough-fails-1, func(more int) bool { return survives(fails + more + 1) })]), nil
}

// suspectsIn puts first what has just changed, and last the gangs that run, since a gang that waits loses less by a quarantine.
func suspectsIn(state *cluster.State, changes *cluster.Changes) []events.Object {
	ranks := map[types.UID]int{}
	for _, gang := range state.Gangs {
		rank := 0
		if changes.Gangs.Has(gang) {
			rank--
		}
		if gang.Tally[cluster.Bound] > 0 {
			rank += 2
		}
		if gang.Group != nil {
			ranks[gang.Group.UID] = rank
		}
		if gang.Job != nil {
			ranks[gang.Job.UID] = rank
		}
	}
	var suspects []events.Object
	for fact := range state.Facts() {
		if object := fact.Identity(); cluster.CanQuarantine(fact) && state.Quarantines[object.UID] == nil {
			suspects = append(suspects, object)
		}
	}
	slices.SortFunc(suspects, func(a, b events.Object) int { return cmp.Or(ranks[a.UID]-ranks[b.UID], cmp.Compare(a.UID, b.UID)) })
	return suspects
}
