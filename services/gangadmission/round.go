package gangadmission

import (
	"cmp"
	"slices"

	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/line"
	"github.com/muster-scheduler/muster/shared/quota"
)

// round is one Decide.
type round struct {
	*admission
	decisions []events.Event
	desks     map[string]*desk
	// hopeful are the stops that have grown, and have enough for some group.
	hopeful cluster.Set[*stop]
	shares  *quota.Shares
}

func (r *round) open(queue string) *desk {
	if r.desks[queue] == nil {
		r.desks[queue] = &desk{round: r}
	}
	return r.desks[queue]
}

// sweep passes over a group that does not fit, so it blocks no other unless its queue goes strictly in order.
func (r *round) sweep() {
	r.hopeful = r.pending.grown()
	r.measure()
	for s := range r.hopeful {
		s.Queues(s.left, func(queue string) { r.open(queue) })
	}
	if len(r.desks) == 0 {
		return
	}
	rota, owed := line.NewRota[*desk](quota.NewScales(r.ledger)), 0
	for name, d := range r.desks {
		d.ahead, d.fifo = r.pending.line.In(name), r.state.IsFIFO(name)
		d.wakeFirst()
		owed += d.awake
		rota.Add(r.state.Queues[name], d)
	}
	for d := range rota.Turns() {
		owed -= d.awake
		d.serve()
		if owed += d.awake; owed == 0 && len(r.hopeful) == 0 {
			break
		}
	}
	for s := range r.hopeful {
		s.left = 0
	}
}

func (r *round) measure() {
	for s := range r.hopeful {
		if s.left = r.ledger.Left(s.Limit); s.Empty() || s.left < s.Least() {
			s.left = 0
			delete(r.hopeful, s)
		}
	}
}

// desk serves one queue.
type desk struct {
	*round
	// ahead is the part of the line that has not been passed, and blocked is set once a group that waits has been.
	ahead         []*place
	fifo, blocked bool
	awake         int
	// below caches what the queue's gangs use or are charged, by priority.
	below map[int32]events.Resources
}

func (d *desk) Next() *line.Ticket {
	for ; len(d.ahead) > 0 && d.awake+len(d.hopeful) > 0; d.ahead, d.blocked = d.ahead[1:], true {
		if p := d.ahead[0]; p.Note.awake || (p.Note.stop != nil && p.Note.stop.left >= p.Note.need) {
			return &p.Ticket
		}
	}
	return nil
}

func (d *desk) wakeFirst() {
	if len(d.ahead) > 0 && !d.blocked && d.ahead[0].Note.behind && !d.ahead[0].Note.awake {
		d.ahead[0].Note.awake = true
		d.awake++
	}
}

func (d *desk) serve() {
	if d.Next() == nil {
		return
	}
	p := d.ahead[0]
	d.ahead = d.ahead[1:]
	if p.Note.awake {
		d.awake--
	}
	d.pending.forget(p)
	phase, why := scheduling.PodGroupInqueue, d.whyNot(p)
	if why != nil {
		phase, d.blocked = scheduling.PodGroupPending, true
	}
	d.recharge(p.Gang, phase)
	d.backlog.count(p.Gang, phase)
	d.record(p.Gang, phase, why)
	d.measure()
	d.wakeFirst()
}

// whyNot returns the reason why a group cannot be admitted, and makes it wait for that to change.
func (d *desk) whyNot(p *place) *events.Reason {
	ceilings, closed := d.ledger.Ceilings(p.Queue)
	if closed = cmp.Or(p.Gang.Fault(), closed); closed != nil {
		return closed
	}
	if d.fifo && d.blocked {
		p.Note.behind = true
		return &events.Reason{Cause: events.NotFirst, Name: p.Queue}
	}
	for _, ceiling := range ceilings {
		asked := p.Gang.Group.MinResources.Get(ceiling.Resource)
		if asked <= ceiling.Left || d.comesBeforeSpares(p, ceiling, asked) || (d.settings.Evict && d.couldDisplace(p, ceiling, asked)) {
			continue
		}
		d.pending.awaitQuota(p, ceiling.Limit, asked)
		if asked <= ceiling.Capability && (d.settings.Evict || len(d.elastic.waitingFor[ceiling.Queue]) > 0) {
			d.pending.awaitReview(p)
		}
		return ceiling.Exceeded(asked)
	}
	if d.backlog.stops(p) {
		d.pending.awaitReview(p)
		return &events.Reason{Cause: events.Backlog, Name: p.Queue, Have: maxWaitingPods}
	}
	return nil
}

// couldDisplace reports whether eviction could free enough of a limit. It errs towards
// yes, since admission takes no room and the allocator makes the real plan.
func (d *desk) couldDisplace(p *place, ceiling quota.Ceiling, asked int64) bool {
	if asked > ceiling.Capability || d.state.NeverPreempts(p.Gang) {
		return false
	}
	queue, limiting := d.state.Queues[p.Queue], d.state.Queues[ceiling.Queue]
	if d.below == nil {
		d.below = map[int32]events.Resources{}
		for gang := range queue.Gangs {
			if owed := d.charges[gang].amounts; len(gang.Used)+len(owed) > 0 && !gang.Group.Protected {
				priority := d.state.Priority(gang)
				d.below[priority] = d.below[priority].Plus(gang.Used, 1).Plus(owed, 1)
			}
		}
	}
	for priority, used := range d.below {
		if priority < p.Priority {
			asked -= used.Get(ceiling.Resource)
		}
	}
	if asked <= ceiling.Left || len(limiting.Children) == 0 {
		return asked <= ceiling.Left
	}
	if d.shares == nil {
		d.shares = quota.NewShares(d.state)
	}
	return slices.ContainsFunc(limiting.Children, func(child *cluster.Queue) bool { return !child.Unreclaimable }) &&
		d.shares.Admits(d.ledger, queue, limiting, events.Resources{{Name: ceiling.Resource, Value: asked}})
}
