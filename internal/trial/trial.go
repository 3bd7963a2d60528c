// Package trial asks the real cores what would happen. It folds made-up facts into
// a state, lets the cores decide until they rest, and then takes all of that back.
package trial

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/history"
	"github.com/muster-scheduler/muster/services/allocator"
	"github.com/muster-scheduler/muster/services/gangadmission"
	"github.com/muster-scheduler/muster/services/launchergate"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
)

const (
	// horizon is how far time may pass for a core that puts off an answer, as it does while pods arrive.
	horizon = 2 * time.Second
	// maxRounds ends a trial whose cores do not come to rest.
	maxRounds = 100
)

// Cluster is a state with cores of its own. A pod that they assign stays assigned, which is as good as bound.
// A gang's entry may be replaced during a trial, so gangs are remembered by key.
type Cluster struct {
	*cluster.State
	Settings events.Settings
	// Owed counts, by service, the admissions, placements and releases that were due at the moment and not yet recorded.
	Owed map[events.Service]int
	// Evicted lists the victims of the trials in progress.
	Evicted []Eviction
	// Work counts the events that have been folded, as a measure of time that is the same in every run.
	Work int

	allocator core.Core
	cores     []core.Core
	// undo holds, for each event of the trials in progress, those that restore what it replaced.
	undo  []events.Event
	depth int
}

// Eviction is a victim, and the gang that takes its room.
type Eviction struct {
	events.Victim
	For types.NamespacedName
}

// New takes over a moment, and makes the decisions that its leaders had yet to record.
func New(moment *history.Moment) *Cluster {
	c := &Cluster{State: moment.State, Settings: moment.Settings(events.Allocator), Owed: map[events.Service]int{}}
	c.allocator = allocator.NewCore(c.State, c.Settings)
	c.cores = []core.Core{
		gangadmission.NewCore(c.State, moment.Settings(events.Admission)), c.allocator, launchergate.NewCore(c.State, moment.Settings(events.Gate)),
	}
	c.observe(c.Everything())
	var due []events.Event
	for i, service := range []events.Service{events.Admission, events.Allocator, events.Gate} {
		decisions := c.cores[i].Decide()
		due = append(due, decisions...)
		c.Owed[service] = len(slices.DeleteFunc(decisions, onlyTells))
	}
	c.Apply(due...)
	c.Settle()
	return c
}

// onlyTells reports whether a decision may be put off, as the counts in a reason are.
func onlyTells(decision events.Event) bool {
	switch decision.(type) {
	case *events.Wait, *events.Reservation:
		return true
	}
	return false
}

// Try runs a function, and then takes back all that it has applied and that the cores have decided. Trials may nest.
func (c *Cluster) Try(trial func()) {
	undone, evicted, now := len(c.undo), len(c.Evicted), c.Now
	c.depth++
	trial()
	c.depth--
	restore := slices.Clone(c.undo[undone:])
	slices.Reverse(restore)
	c.undo, c.Evicted = c.undo[:undone], c.Evicted[:evicted]
	c.fold(now, restore)
}

// Apply folds events. The cores see them, and decide at the next Settle.
func (c *Cluster) Apply(all ...events.Event) {
	for i := 0; c.depth > 0 && i < len(all); i++ {
		c.undo = append(c.undo, c.replacedBy(all[i])...)
	}
	c.fold(c.Now, all)
}

func (c *Cluster) fold(now time.Time, all []events.Event) {
	c.Work += len(all)
	c.observe(c.Fold(events.Message{Sequence: c.Sequence, Time: now, Events: all}))
}

func (c *Cluster) observe(changes *cluster.Changes) {
	for _, each := range c.cores {
		each.Observe(changes)
	}
}

// Settle lets the cores decide until none has more to say. In a trial, the pods that they evict go at once.
func (c *Cluster) Settle() {
	for round, busy := 0, true; busy && round < maxRounds; round++ {
		busy = false
		for _, each := range c.cores {
			if decisions := each.Decide(); len(decisions) > 0 {
				busy = true
				victims := c.noteVictims(decisions)
				c.Apply(decisions...)
				c.Apply(victims...)
			}
		}
	}
}

// noteVictims returns the departures of the pods that decisions newly evict.
func (c *Cluster) noteVictims(decisions []events.Event) (gone []events.Event) {
	for _, decision := range decisions {
		plan, isPlan := decision.(*events.Placement)
		if !isPlan || c.depth == 0 {
			continue
		}
		for _, victim := range plan.Victims {
			victim.Pods = slices.DeleteFunc(slices.Clone(victim.Pods), func(uid types.UID) bool { return c.Pods[uid] == nil })
			for _, uid := range victim.Pods {
				gone = append(gone, &events.Gone{UID: uid})
			}
			if len(victim.Pods) > 0 {
				c.Evicted = append(c.Evicted, Eviction{victim, plan.Group.Key()})
			}
		}
	}
	return gone
}

// Ask is Settle for a caller who wants the allocator's present word on one gang. The allocator
// renews the counts in a reason only now and then, and some reasons it gives only after a pause.
func (c *Cluster) Ask(key types.NamespacedName) {
	if gang := c.Gangs[key]; gang != nil && gang.Wait != nil {
		stale := *gang.Wait
		stale.At = time.Time{}
		c.Apply(&stale, gang.Phase) // any new phase earns the gang a turn
	}
	c.Settle()
	for end := c.Now.Add(horizon); c.undecided(c.Gangs[key]); c.Settle() {
		next := c.allocator.Deadline()
		if !next.After(c.Now) || next.After(end) {
			return
		}
		c.fold(next, nil)
	}
}

func (c *Cluster) undecided(gang *cluster.Gang) bool {
	if gang == nil || !gang.Admitted() {
		return false
	}
	if gang.Wait == nil {
		return !gang.Lacking(cluster.Tally.PlacedOrAssigned).Met()
	}
	return gang.Wait.At.IsZero() || gang.Wait.Why.Cause == events.SearchRanOut
}
