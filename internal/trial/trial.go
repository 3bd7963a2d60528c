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

// Cluster is a state with cores of its own.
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

	admission, allocator, gate core.Core
	// ahead is set if the allocator has made plans in a trial in progress, and stale if in one that was taken back.
	// It keeps working copies of reservations and victims, which no event undoes.
	ahead, stale bool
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
	c.Settings.DryRuns, c.Settings.RollCalls = false, false // nobody would answer
	c.admission = gangadmission.NewCore(c.State, moment.Settings(events.Admission))
	c.allocator = allocator.NewCore(c.State, c.Settings)
	c.gate = launchergate.NewCore(c.State, moment.Settings(events.Gate))
	c.Settings.RunKinds = moment.Settings(events.Jobs).RunKinds // only job-controller need be told them
	c.observe(c.Everything())
	var due []events.Event
	for i, service := range []events.Service{events.Admission, events.Allocator, events.Gate} {
		decisions := c.cores()[i].Decide()
		due = append(due, decisions...)
		c.Owed[service] = len(slices.DeleteFunc(decisions, c.onlyTells))
	}
	c.Apply(due...)
	c.Settle()
	return c
}

func (c *Cluster) cores() []core.Core { return []core.Core{c.admission, c.allocator, c.gate} }

// onlyTells reports whether a decision may be put off, as the counts in a reason are.
func (c *Cluster) onlyTells(decision events.Event) bool {
	switch d := decision.(type) {
	case *events.Wait, *events.Reservation:
		return true
	case *events.Phase:
		gang := c.Gangs[d.Group.Key()]
		return gang != nil && d.Recounts(gang.Phase)
	}
	return false
}

// Try runs a function, and then takes back all that it has applied and that the cores have decided. Trials may nest.
func (c *Cluster) Try(trial func()) {
	undone, evicted, now, ahead := len(c.undo), len(c.Evicted), c.Now, c.ahead
	c.depth, c.ahead = c.depth+1, false
	c.renew()
	allocator.EndPauses(c.allocator)
	trial()
	c.depth, c.ahead, c.stale = c.depth-1, ahead, c.stale || c.ahead || c.Settings.Evict
	restore := slices.Clone(c.undo[undone:])
	slices.Reverse(restore)
	c.undo, c.Evicted = c.undo[:undone], c.Evicted[:evicted]
	c.fold(now, restore)
}

// renew lets a new allocator come to rest before any change, because gangs that wake together are served in another order.
func (c *Cluster) renew() {
	if c.stale {
		c.allocator, c.stale = allocator.Renew(c.allocator), false
		c.Settle()
	}
}

// Apply folds events. The cores see them, and decide at the next Settle.
func (c *Cluster) Apply(all ...events.Event) {
	if c.depth > 0 {
		for _, event := range all {
			c.undo = append(c.undo, c.replacedBy(event)...)
		}
	}
	c.fold(c.Now, all)
}

func (c *Cluster) fold(now time.Time, all []events.Event) {
	c.Work += len(all)
	c.observe(c.Fold(events.Message{Sequence: c.Sequence, Time: now, Events: all}))
}

func (c *Cluster) observe(changes *cluster.Changes) {
	for _, each := range c.cores() {
		each.Observe(changes)
	}
}

// Settle lets the cores decide until none has more to say.
func (c *Cluster) Settle() {
	for round, busy := 0, true; busy && round < maxRounds; round++ {
		busy = false
		for _, each := range c.cores() {
			if decisions := each.Decide(); len(decisions) > 0 {
				busy = true
				c.record(decisions)
			}
		}
	}
}

func (c *Cluster) record(decisions []events.Event) {
	c.Apply(decisions...)
	for _, decision := range decisions {
		_, reserves := decision.(*events.Reservation)
		c.ahead = c.ahead || reserves
		if facts := c.act(decision); len(facts) > 0 {
			c.Apply(facts...)
		}
	}
}

// Pause settles, and lets a moment pass in which the cores do what they have put off.
func (c *Cluster) Pause() {
	c.pauseWhile(func() bool { return true })
	allocator.EndPauses(c.allocator)
}

// Await settles, and lets a moment pass if the cores may have put off their word on a gang.
func (c *Cluster) Await(key types.NamespacedName) {
	c.pauseWhile(func() bool {
		switch gang := c.Gangs[key]; {
		case gang == nil || gang.Phase == nil:
			return false
		case c.Settings.Evict: // a gang that has its room may yet lose it
			return true
		case gang.Lacking(cluster.Tally.PlacedOrAssigned).Met():
			return false
		case gang.Wait != nil && gang.Wait.Why.Asks != nil && !gang.LackingNext(cluster.Tally.Placeable).Met(): // it has just lost pods
			return true
		default:
			return c.Why(gang) == nil || c.Why(gang).Cause == events.SearchRanOut || c.Why(gang).Cause == events.Backlog
		}
	})
}

func (c *Cluster) pauseWhile(unsure func() bool) {
	c.Settle()
	for end := c.Now.Add(horizon); unsure(); c.Settle() {
		next := core.Earlier(c.admission.Deadline(), c.allocator.Deadline())
		if next.IsZero() || next.After(end) || !c.Now.Before(end) {
			return
		}
		c.fold(slices.MaxFunc([]time.Time{next, c.Now.Add(time.Millisecond)}, time.Time.Compare), nil)
	}
}

// ClaimOf says how a gang that has just been asked about stands against those that have what it lacks, or returns nil.
func (c *Cluster) ClaimOf(gang *cluster.Gang) *allocator.Claim {
	return allocator.ClaimOf(c.allocator, gang)
}

// Lapses says when each reservation lapses if it comes no closer.
func (c *Cluster) Lapses() map[*cluster.Gang]time.Time { return allocator.Lapses(c.allocator) }

// WhyNotMoved returns what keeps a gang out of the queue that its PodGroup names: a reason, or a gang that goes first there, or neither.
func (c *Cluster) WhyNotMoved(gang *cluster.Gang) (*events.Reason, *cluster.Gang) {
	return allocator.WhyNotMoved(c.allocator, gang)
}

// Ask gets the cores' present reason for a gang. On their own, they renew one only now and then.
func (c *Cluster) Ask(key types.NamespacedName) {
	c.renew()
	if gang := c.Gangs[key]; gang != nil && gang.Phase != nil {
		phase := *gang.Phase
		phase.Counted = time.Time{}
		c.Apply(&phase) // any new phase earns the gang a turn
		if gang.Wait != nil {
			outdated := *gang.Wait
			outdated.At = time.Time{}
			c.Apply(&outdated)
		}
	}
	c.Await(key)
}
