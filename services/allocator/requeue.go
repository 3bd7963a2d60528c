package allocator

import (
	"fmt"
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/services/allocator/reservations"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
	"github.com/muster-scheduler/muster/shared/waitqueue"
)

type (
	entry = waitqueue.Entry[note, *reservations.Gauge]
	pool  = waitqueue.Pool[*reservations.Gauge]
)

// note is what is known of a gang between its turns.
type note struct {
	// lack is set if it is unschedulable for want of nodes or quota.
	lack *reservations.Lack
	// repairs is set if that is for a repair.
	repairs bool
	// lifetime is that of its waiting pods.
	lifetime cluster.Lifetime
	lastTurn time.Time
	// retryAt is when time alone may let it preempt.
	retryAt time.Time
}

// requeue makes a gang wait for what its last attempt lacked.
func (a *allocator) requeue(t *turn, f *failure) {
	e := t.entry
	if f == nil {
		return
	}
	exact := !t.plan.KeepsRoom() // or else what it still needs cannot be told
	var caps []quota.Limit
	if f.Failure.QuotaMattered {
		var needs events.Resources
		if exact && (!t.whole || len(f.Wants) == 1) {
			needs = f.Failure.Least
		}
		for _, ceiling := range f.ceilings {
			if ceiling.Partial {
				a.queue.AwaitQuota(e, ceiling.Limit, 0)
				caps = append(caps, ceiling.Limit)
			} else {
				a.queue.AwaitQuota(e, ceiling.Limit, needs.Get(ceiling.Resource))
			}
		}
	}
	key := placement.GroupsKey(f.problem.Groups)
	if caps != nil {
		key += fmt.Sprint(caps)
	}
	lack := f.lack(func(want placement.Want) *reservations.Gauge {
		if !exact {
			want.Count = 0
		}
		return a.queue.AwaitRoom(e, want.Shape, key, want.Count, func() *reservations.Gauge {
			return &reservations.Gauge{Probe: a.snapshot.Nodes().NewProbe(&want.Needs, f.problem.Groups), Caps: caps}
		})
	})
	if concerns := f.Failure.Concerns; concerns != nil {
		a.queue.AwaitPods(t.gang, func() bool { return a.snapshot.Moved(concerns) })
	}
	e.Note.lack = lack
}

// lack has a gauge for each shape that the attempt left out, unless quota stopped it before it came to the nodes.
func (f *failure) lack(gauge func(placement.Want) *reservations.Gauge) *reservations.Lack {
	lack := &reservations.Lack{Least: f.Failure.Least}
	if f.Failure.OverQuota != nil {
		lack.Limit = f.exceeded().Limit
	}
	if f.Failure.OverQuota == nil || f.Failure.Stuck != nil {
		for _, want := range f.Wants {
			lack.Gauges = append(lack.Gauges, gauge(want))
		}
	}
	return lack
}

// couldFit reports whether freed room has brought all that a gang waits for, beside what is reserved or nominated for others.
func (a *allocator) couldFit(e *entry) bool {
	if could := a.queue.CouldFit(e); !could || (a.reservations.Empty() && len(a.state.Nominated) == 0) {
		return could
	}
	who := a.contender(e, nil)
	view := a.reservations.ViewOf(&who)
	return e.Supplied(func(p *pool) int64 {
		if p.IsQuota() {
			return a.quotaLeft(&who, p.Limit)
		}
		return a.supply(p, view)
	})
}

func (a *allocator) supply(p *pool, view reservations.View) int64 {
	if p.IsQuota() {
		return a.snapshot.Ceiling(p.Limit).Left
	}
	return a.reservations.Supply(p.Gauge, view, p.Most)
}

// planReview gathers the changes that free nothing, but may alter a gang's reason, or what it may reserve or evict.
func (a *allocator) planReview(changes *cluster.Changes) {
	if len(changes.Nodes)+len(changes.Queues)+len(changes.Edits)+len(changes.Reserved) > 0 && !a.queue.Empty() {
		a.inbox.newNodes = a.inbox.newNodes || changes.NodeFacts
		a.queue.ReviewSoon()
	}
	for gang := range changes.Gangs {
		if a.settings.Evict && gang.Tally[cluster.Bound] > 0 {
			a.queue.ReviewSoon() // it may have lost its priority or its protection
		}
	}
}

// wake returns the gangs that are owed a turn whatever room there is, and whether this cycle is a review of them all.
func (a *allocator) wake() (woken cluster.Set[*cluster.Gang], review bool) {
	if review = a.queue.ReviewDue(); review {
		a.recountSoon()
		a.queue.Requeue(a.announced.KeptBack())
		a.queue.EndReview()
	}
	woken, a.inbox.dirty = a.inbox.dirty, nil
	woken.AddAll(a.wakeUnderCeilings())
	woken.AddAll(a.queue.Woken())
	for _, gang := range a.reservations.Fulfilled() {
		if e := a.queue.Of(gang); e != nil && e.AnyPoolGrew() {
			woken.Add(gang)
		}
	}
	a.reservations.Replans(review, func(gang *cluster.Gang) bool { return a.queue.Of(gang).AnyPoolGrew() }, func(gang *cluster.Gang, at time.Time) {
		if a.state.Now.Before(at) || a.reservations.Of(gang).Limit != "" {
			a.queue.AwaitTime(gang, at)
		} else {
			woken.Add(gang)
		}
	})
	return woken, review
}

// recountSoon sets a turn for each gang whose reason may be out of date: at once if nodes were edited, and else when its counts are due.
func (a *allocator) recountSoon() {
	ceilings, owners := map[string][]quota.Ceiling{}, map[quota.Limit][]string{}
	// More nodes would not help a gang that has since come to lack quota.
	nowOverQuota := func(e *entry) bool {
		if limit := e.Note.lack.Limit; limit.Queue != "" && limit.Kind != quota.GuaranteesOnNodes {
			return false
		}
		if _, known := ceilings[e.Queue]; !known {
			ceilings[e.Queue], _ = a.snapshot.Ledger().Ceilings(e.Queue)
		}
		return slices.ContainsFunc(ceilings[e.Queue], func(c quota.Ceiling) bool {
			who := a.contender(e, nil)
			kept, _ := a.reservations.KeptQuota(&who, c.Limit)
			return e.Note.lack.Least.Get(c.Resource) > max(0, c.Left-kept)
		})
	}
	for e := range a.queue.All() {
		switch lack := e.Note.lack; {
		case e.Gang.Wait == nil || lack == nil:
		case a.inbox.newNodes && (len(lack.Gauges) > 0 || lack.Limit.Kind != quota.Capability):
			a.queue.AwaitTime(e.Gang, a.state.Now)
		case e.RoomGrewSinceReview() || nowOverQuota(e) || a.leftHasMoved(e) || a.ownersHaveMoved(e, owners) ||
			a.namesFormerHolder(e.Gang.Wait.Why):
			a.queue.AwaitTime(e.Gang, waitqueue.RecountDue(e.Gang.Wait.Since, e.Note.lastTurn))
		}
	}
	a.inbox.newNodes = false
}
