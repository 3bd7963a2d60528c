package jobcontroller

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
	"github.com/muster-scheduler/muster/shared/resourcequota"
)

// A quota's use and the facts about its pods come by different watches, so neither is acted on until the other has had time to follow.
const (
	// giveBackAfter is how long a job lacks quota before any pod is deleted for that.
	giveBackAfter = time.Second
	// doubtFor is how long a job that cannot use its turn keeps it, and longDoubt the same while the pods of a deleted job shut down.
	doubtFor, longDoubt = 3 * time.Second, time.Minute
	// grantFor is how long quota stays set aside for a job that gets no pod.
	grantFor = 30 * time.Second
)

// regrant is the pause before a job's third grant, and those that follow.
var regrant = core.Backoff{First: time.Second, Most: 30 * time.Second}

// rationing divides one namespace's ResourceQuotas among its jobs, once.
type rationing struct {
	clock
	state    *cluster.State
	quotas   []*events.ResourceQuota
	patience time.Duration
	// claims is the whole line, and holders those of it that have quota. The Rations of the opened ones are being worked out.
	claims, holders, opened []*claim
	// free is what the quotas have not given out, and left what is not set aside either.
	hard, free, left usage
	// closed is set once a job has its turn whose costs are not known yet.
	closed bool
	// prospect is what will be free once the jobs that can end have. It is worked out when it is first needed.
	prospect *usage
	// recalled is set once a job has asked for spare pods to be given back. Those behind it ask in their turn.
	recalled bool
	stalls   stalls
}

func newRationing(state *cluster.State, namespace string, l *line) *rationing {
	r := &rationing{clock: clock{now: state.Now}, state: state, quotas: state.ResourceQuotas(namespace), claims: l.claims, patience: doubtFor}
	if len(l.deleted) > 0 {
		r.patience = longDoubt
	}
	r.hard = hardOf(r.quotas)
	var used, own usage
	for _, quota := range r.quotas {
		used = used.Plus(usageOf(quota.Name, quota.Used), 1)
	}
	var first *claim
	for _, c := range r.claims {
		if first == nil && c.active {
			first = c
		} else if c.queued {
			continue
		}
		if ration := c.ration; ration != nil {
			l.lag.belowSince = cmp.Or(l.lag.belowSince, ration.Undercounted)
		}
		r.open(c)
		if len(c.held) > 0 {
			r.holders, own = append(r.holders, c), own.Plus(c.held, 1)
		}
	}
	r.free = r.hard.Plus(l.lag.use(used, own, &r.clock), -1)
	r.left = slices.Clone(r.free)
	if first != nil {
		first.next.Undercounted = l.lag.belowSince
	}
	return r
}

// open has the claim's Ration worked out anew.
func (r *rationing) open(c *claim) {
	c.queued, c.next = false, c.standing()
	if c.active {
		r.opened = append(r.opened, c)
	}
}

// decide keeps the grants that stand, then serves minimums in order, and then spare pods.
func (r *rationing) decide() (decisions []events.Event) {
	for _, c := range r.opened {
		r.followYield(c)
		r.followGrant(c)
		r.noteStall(c)
	}
	for _, c := range r.claims {
		if c.queued && !r.stillWaits(c) {
			r.open(c)
		}
		if c.active && !c.queued {
			r.serveMinimum(c)
		}
	}
	slices.SortFunc(r.opened, inTurn)
	for _, c := range r.opened {
		r.serveSpares(c)
	}
	r.recallStalled()
	for _, c := range r.opened {
		if sameRation(&c.next, c.ration) {
			c.settle(r.hard)
		} else {
			decisions = append(decisions, new(c.next))
		}
	}
	return decisions
}

// stillWaits gives a queued job its turn if that leaves its Ration as it is. It runs for most of a long line, so it allocates nothing.
func (r *rationing) stillWaits(c *claim) bool {
	if !c.keepsReason() {
		if short, _ := r.shortest(c.need, r.left); short.Name != c.waitsFor {
			return false
		}
	}
	hopeful := c.admitted && r.willFit(c)
	if hopeful != c.next.Doubted.IsZero() || (hopeful && !r.recalled) || r.couldClaimStalled(c) {
		return false
	}
	if r.keepsTurn(c, hopeful) {
		r.keep(c.need)
	}
	return true
}

// keep takes a need out of what is left, in place.
func (r *rationing) keep(need usage) {
	for _, amount := range need {
		if at := slices.IndexFunc(r.left, func(left events.Amount) bool { return left.Name == amount.Name }); at >= 0 {
			r.left[at].Value -= amount.Value
		} else {
			r.left = r.left.Plus(usage{amount}, -1)
		}
	}
}

// sameRation is cheaper than events.Same, since it is asked of every job that has pods whenever any moves.
func sameRation(a, b *events.Ration) bool {
	return b != nil && a.Generation == b.Generation && a.Lacking == b.Lacking && a.Due == b.Due && a.Failures == b.Failures &&
		a.Granted.Equal(b.Granted) && a.Since.Equal(b.Since) && a.Doubted.Equal(b.Doubted) && a.NotBefore.Equal(b.NotBefore) && a.Undercounted.Equal(b.Undercounted) &&
		a.Yielded.Equal(b.Yielded) && a.Yields == b.Yields &&
		maps.EqualFunc(a.Allowed, b.Allowed, slices.Equal) && slices.Equal(a.GiveBack, b.GiveBack) && a.Why.Equal(b.Why)
}

// followGrant does not check a grant against the quota while its pods come: the quota may count pods whose facts are on their way.
func (r *rationing) followGrant(c *claim) {
	next := &c.next
	edited, grew := next.Generation != c.generation, c.lacking > next.Lacking
	if edited || c.lacking != next.Lacking || c.due != next.Due {
		next.Generation, next.Lacking, next.Due, next.Since = c.generation, c.lacking, c.due, r.now
	}
	switch {
	case edited || c.lacking == 0:
		next.Granted, next.Failures, next.NotBefore = time.Time{}, 0, time.Time{}
	case !c.granted():
	case grew || !c.admitted || !c.quoted:
		next.Granted = time.Time{}
	case c.due > 0 && r.hasFailed(c):
		next.Granted, next.Since = time.Time{}, r.now
		if next.Failures++; next.Failures > 1 { // the first may only have shown the true cost
			next.NotBefore = r.now.Add(regrant.After(next.Failures - 1))
		}
	default:
		r.setAside(c)
	}
}

func (r *rationing) hasFailed(c *claim) bool {
	return c.quote.Refused.Equal(c.next.Granted) || r.reached(c.next.Since.Add(grantFor)) ||
		(!r.free.Covers(c.dueNeed) && r.reached(c.next.Since.Add(doubtFor)))
}

func (r *rationing) setAside(c *claim) {
	r.keep(c.need)
	for _, s := range c.shares {
		c.allow(s, s.lacking())
	}
}

func (c *claim) allow(s *share, count int) {
	if count > 0 {
		if c.next.Allowed == nil {
			c.next.Allowed = map[string][]events.Span{}
		}
		c.next.Allowed[s.Name] = s.firstVacant(count)
	}
}

// serveMinimum grants a job all that its minimum lacks, or nothing. One that must wait keeps younger jobs from what it needs.
func (r *rationing) serveMinimum(c *claim) {
	switch fits := r.left.Covers(c.need); {
	case c.granted() || c.lacking == 0:
		c.next.Doubted = time.Time{}
	case !c.quoted:
		r.closed = r.keepsTurn(c, false) || r.closed
	case !fits && !r.hard.Covers(c.minimum):
		c.next.Why = r.shortage(c.minimum, r.hard)
		r.giveBack(c)
	case !r.reached(c.next.NotBefore):
		c.next.Why = r.shortage(c.need, r.left)
		r.giveBack(c)
	case fits && c.admitted && !r.closed:
		c.next.Granted, c.next.Since, c.next.Doubted = r.now, r.now, time.Time{}
		r.setAside(c)
	default:
		hopeful := c.admitted && (fits || r.willFit(c))
		if !fits {
			c.next.Why = r.shortage(c.need, r.left.Plus(c.going, 1)) // that it waits for its own old pods is no news
			r.giveBack(c)
		}
		if c.keepsReason() {
			c.next.Why = c.ration.Why
		}
		if !fits && r.couldClaimStalled(c) {
			r.stalls.claimant, r.stalls.short = c, c.need.Plus(r.left, -1)
		}
		if hopeful && !fits {
			r.recallSpares(c)
		}
		if r.keepsTurn(c, hopeful) {
			r.keep(c.need)
		}
	}
}

func (r *rationing) keepsTurn(c *claim, hopeful bool) bool {
	if hopeful {
		c.next.Doubted = time.Time{}
		return true
	}
	if c.next.Doubted.IsZero() {
		c.next.Doubted = r.now
	}
	if !c.admitted || !c.quoted {
		return !r.reached(c.next.Doubted.Add(doubtFor))
	}
	return !r.reached(c.next.Doubted.Add(r.patience))
}

// willFit reports whether waiting is sure to help. It is not if the quota is with pods that
// may never end: those of other controllers, and those of a job that is stuck itself.
func (r *rationing) willFit(c *claim) bool {
	if !c.yielded.IsZero() {
		return false // it is not known to be able to use the quota
	}
	if r.prospect == nil {
		prospect := r.free
		for _, other := range r.holders {
			prospect = prospect.Plus(other.passing(), 1)
		}
		r.prospect = &prospect
	}
	if c.started || len(c.unbound) == 0 {
		return r.prospect.Covers(c.need)
	}
	return r.prospect.Covers(c.need.Plus(c.unbound, 1))
}

// passing is the quota that the job has, and will not keep.
func (c *claim) passing() usage {
	switch {
	case !c.active: // the pods that its clean-up leaves may run for ever
		return c.going
	case c.started && (c.due == 0 || c.granted()):
		return c.held
	case !c.started && c.lacking > 0 && (c.due > 0 || !c.granted()):
		return c.going.Plus(c.unbound, 1)
	}
	passing := c.going
	for _, s := range c.shares {
		passing = passing.Plus(s.cost, len(s.idleSpares()))
	}
	return passing
}

// shortest returns, of the amounts that are short, the one that takes most of its limit. So a reason does not change whenever the use does.
func (r *rationing) shortest(need, there usage) (short events.Amount, found bool) {
	for _, amount := range need {
		if amount.Value > there.Get(amount.Name) && (!found || dominant(usage{amount}, r.hard) > dominant(usage{short}, r.hard)) {
			short, found = amount, true
		}
	}
	return short, found
}

// shortage is nil if there is enough.
func (r *rationing) shortage(need, there usage) *events.Reason {
	short, found := r.shortest(need, there)
	if !found {
		return nil
	}
	name, asks := splitUsage(short)
	return resourcequota.Exceeded(r.quotas[slices.IndexFunc(r.quotas, func(quota *events.ResourceQuota) bool { return quota.Name == name })], asks)
}

// giveBack gives up a part of a minimum, which is of no use. A job that has started keeps all its pods.
func (r *rationing) giveBack(c *claim) {
	hasPods := c.launcher != "" || c.hasIdlePods()
	if c.started || !hasPods || !r.reached(c.next.Since.Add(giveBackAfter)) {
		return
	}
	c.next.GiveBack = nil
	for _, s := range c.shares {
		if s.Task != c.job.Launcher {
			c.next.GiveBack = append(c.next.GiveBack, s.idle...)
		} else if c.launcher != "" {
			c.next.GiveBack = append(c.next.GiveBack, c.launcher)
		}
	}
	c.next.GiveBack = c.next.GiveBack[:min(len(c.next.GiveBack), maxPodChores)]
}

// recallSpares frees quota for a minimum from spare pods that have no nodes, those of the youngest job first.
func (r *rationing) recallSpares(c *claim) {
	if r.recalled {
		return
	}
	r.recalled = true
	short := c.need.Plus(r.left, -1)
	for _, other := range r.holders {
		short = short.Plus(other.going, -1)
	}
	helps := func(amount events.Amount) bool { return short.Get(amount.Name) > 0 && c.need.Get(amount.Name) > 0 }
	due := c.next.Since.Add(giveBackAfter)
	for _, other := range slices.Backward(r.holders) {
		if !other.active {
			continue // it gets no Ration, and keeps the pods that its clean-up leaves
		}
		for _, s := range other.shares {
			for _, pod := range slices.Backward(s.idleSpares()) {
				if !slices.ContainsFunc(s.cost, helps) || len(other.next.GiveBack) >= maxPodChores || !r.reached(due) {
					break
				}
				other.next.GiveBack, short = append(other.next.GiveBack, pod), short.Plus(s.cost, -1)
				c.next.Since = r.now
			}
		}
	}
}

// serveSpares gives what no minimum needs to a job that has all it can have of its own.
func (r *rationing) serveSpares(c *claim) {
	if r.closed || !c.admitted || !c.quoted || (c.lacking > 0 && (!c.granted() || c.due > 0 || c.restarting)) {
		return
	}
	for _, s := range c.shares {
		wanted := s.vacancies() - s.lacking()
		if s.waits || wanted == 0 {
			continue
		}
		count := wanted
		for _, amount := range s.cost {
			count = int(min(int64(count), max(0, r.left.Get(amount.Name))/amount.Value))
		}
		if size := s.PartitionSize; size > 0 && count < wanted {
			count = max(0, count-(s.have()+s.lacking()+count)%size)
		}
		r.left = r.left.Plus(s.cost, -count)
		c.allow(s, s.lacking()+count)
		if count == 0 && c.next.Why == nil {
			c.next.Why = r.shortage(usage(nil).Plus(s.cost, max(1, s.PartitionSize)), r.left)
		}
		if c.next.Why != nil {
			c.next.Why.Spare = true
		}
	}
}
