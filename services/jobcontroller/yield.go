package jobcontroller

import (
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/core"
)

// A job that cannot run keeps its pods, since autoscalers act on those, until another job could use their quota.
var (
	// tenure is how long it has them at least, by the times that it has had them.
	tenure = core.Backoff{First: 5 * time.Second, Most: time.Minute}
	// longTenure is the same against a job that could not run either, by that one's yields. Such jobs would else swap pods all day.
	longTenure = core.Backoff{First: 10 * time.Minute, Most: 24 * time.Hour}
)

// stalls is the quota of the jobs that cannot run, and who asks for it.
type stalls struct {
	holders []*claim
	quota   usage
	// claimant is the first job that would fit with it, and short what that one lacks.
	claimant *claim
	short    usage
}

// followYield gives a job its place back once it has started, been edited, or more room has come for it.
func (r *rationing) followYield(c *claim) {
	next := &c.next
	if c.started || next.Generation != c.generation {
		next.Yields = 0
	}
	if !next.Yielded.IsZero() && (next.Yields == 0 || !next.Room.Covers(r.state.MostFor(c.job.Gang))) {
		next.Yielded, next.Room = time.Time{}, nil
	}
}

// noteStall must follow followGrant.
func (r *rationing) noteStall(c *claim) {
	if !c.stalled.IsZero() && (c.lacking == 0 || (c.granted() && c.due == 0)) {
		r.stalls.holders, r.stalls.quota = append(r.stalls.holders, c), r.stalls.quota.Plus(c.unbound, 1).Plus(c.need, 1)
	}
}

// couldClaimStalled reports whether a job that does not fit is the first that would with the quota of those that cannot run.
func (r *rationing) couldClaimStalled(c *claim) bool {
	return len(r.stalls.holders) > 0 && r.stalls.claimant == nil && c.admitted && c.stalled.IsZero() &&
		!slices.ContainsFunc(c.need, func(amount events.Amount) bool {
			return amount.Value > r.left.Get(amount.Name)+r.stalls.quota.Get(amount.Name)
		})
}

// recallStalled has as many jobs yield as the claimant needs, the last in line first.
func (r *rationing) recallStalled() {
	claimant, short := r.stalls.claimant, r.stalls.short
	if claimant == nil || !r.reached(claimant.next.Since.Add(giveBackAfter)) {
		return
	}
	for _, other := range r.holders {
		short = short.Plus(other.going, -1)
	}
	helps := func(amount events.Amount) bool {
		return short.Get(amount.Name) > 0 && claimant.need.Get(amount.Name) > 0
	}
	for _, c := range slices.Backward(r.stalls.holders) {
		quota, keeps := c.unbound.Plus(c.need, 1), tenure.After(c.next.Yields+1)
		if !claimant.yielded.IsZero() {
			keeps = longTenure.After(claimant.next.Yields)
		}
		if !slices.ContainsFunc(quota, helps) || !r.reached(c.stalled.Add(keeps)) || !r.reached(c.next.Since.Add(keeps)) {
			continue
		}
		r.giveBack(c)
		next := &c.next
		next.Yielded, next.Room, next.Yields = r.now, r.state.MostFor(c.job.Gang), next.Yields+1
		next.Granted, next.Allowed, next.Since = time.Time{}, nil, r.now
		short, claimant.next.Since = short.Plus(quota, -1), r.now // the use is given time to follow
	}
}
