package jobcontroller

import (
	"cmp"
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
)

// claim is a job's place in its namespace's line.
type claim struct {
	// queued is set if the job has no quota and its Ration only says that it waits.
	// waitsFor is then the amount that the Ration names, or empty if only its queue keeps it.
	queued   bool
	waitsFor corev1.ResourceName
	demand
	next events.Ration
}

// inTurn puts the jobs that have started first and those that have yielded last, and else goes by age.
func inTurn(a, b *claim) int {
	switch {
	case a.started == b.started:
		return cmp.Or(a.yielded.Compare(b.yielded), a.created.Compare(b.created), a.arrived.Compare(b.arrived), cmp.Compare(a.object.Name, b.object.Name), cmp.Compare(a.object.UID, b.object.UID))
	case a.started:
		return -1
	}
	return 1
}

// renew takes a later demand if that could change no Ration, and reports whether it did.
func (c *claim) renew(d *demand) bool {
	same := reflect.DeepEqual(&c.demand, d)
	if same {
		c.demand = *d // its tasks are those of the job's latest fact
	}
	return same
}

// standing is the part of the job's Ration that the next one starts from.
func (c *claim) standing() events.Ration {
	if c.ration == nil {
		return events.Ration{Job: c.object, Generation: c.generation, Arrived: c.arrived}
	}
	ration := *c.ration
	ration.Allowed, ration.GiveBack, ration.Why, ration.Undercounted = nil, nil, nil, time.Time{}
	return ration
}

func (c *claim) granted() bool { return !c.next.Granted.IsZero() }

// keepsReason holds for a job that has lacked quota and waits for its queue, whose reason is the one shown.
// Any number of those may be ahead in the line, and would all get a new Ration whenever the use changes.
func (c *claim) keepsReason() bool {
	return !c.admitted && c.ration != nil && c.ration.Why != nil && !c.ration.Why.Spare
}

// settle notes whether a job whose Ration has stayed the same is queued.
func (c *claim) settle(hard usage) {
	next := &c.next
	hasNothing := !c.started && len(c.held) == 0 && c.launcher == "" && !c.hasIdlePods() && !c.granted()
	onlyWaits := c.quoted && c.lacking > 0 && next.NotBefore.IsZero() && next.Yields == 0 && next.Undercounted.IsZero() && hard.Covers(c.minimum)
	c.queued, c.waitsFor = hasNothing && onlyWaits && (next.Why != nil || !c.admitted), ""
	if c.queued && next.Why != nil {
		c.waitsFor = usageOf(next.Why.Name, next.Why.Asks)[0].Name
	}
}
