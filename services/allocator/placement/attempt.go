package placement

import (
	"cmp"
	"iter"
	"slices"

	"github.com/muster-scheduler/muster/events"
)

// plenty stands for "no limit" in a count of members. No node fits so many, and multiplying it by a request cannot overflow.
const plenty = 1 << 14

// attempt is the working state for one Problem. It subtracts requests from the fleet as it places
// members, and records each move so that it can be undone.
type attempt struct {
	*Problem
	fleet   *Fleet
	batches []*batch
	moves   []move

	requirements []requirement
	subgroups    []*subgroup
	// terms are the distinct pod affinity, anti-affinity and spread terms of all the members.
	terms   []*term
	tallies []*tally
	skews   []*skew
	limits  []groupLimit

	quotaLeft, capsLeft []int64 // parallel to Quota and to Caps
	// quotaMattered is set once the quota has rejected a member, and peersMattered once a check or a claim has.
	quotaMattered, peersMattered bool
	// roles counts the gang's members on each node, if it has a Topology.
	roles roleCounts
	// usePreferences is set during a pass that follows pod preferences and the task topology.
	usePreferences bool

	steps  int
	ranOut bool
}

type move struct {
	batch *batch
	node  *node
	count int
}

// scope restricts a batch to one topology domain during a pass. The zero value allows every node.
type scope struct {
	partition *partition
	domain    int32
}

func (f *Fleet) newAttempt(problem *Problem) *attempt {
	a := &attempt{Problem: problem, fleet: f}
	for _, limit := range problem.Quota {
		a.quotaLeft = append(a.quotaLeft, limit.Value)
	}
	for _, c := range problem.Caps {
		a.capsLeft = append(a.capsLeft, c.Left)
	}
	a.makeBatches()
	a.makeRequirements()
	a.addPeerRules()
	a.addNetworkRules()
	if problem.Domain != nil {
		setScope(a.batches, problem.Domain.scope)
	}
	if problem.Topology != nil {
		for _, resident := range problem.Residents {
			if n := f.nodes[resident.Node]; n != nil {
				a.roles.add(n, resident.Role, 1)
			}
		}
	}
	return a
}

// maxFitWithoutClaims returns how many members of a batch, up to limit, fit on a node by its free
// resources, the filter, the caps and the monotonic checks.
func (a *attempt) maxFitWithoutClaims(b *batch, n *node, limit int) int {
	if b.filter.verdicts[n.slot].Obstacle != nil || (b.scope.partition != nil && b.scope.partition.of[n.slot] != b.scope.domain) {
		return 0
	}
	if limit = b.fitInto(n.free, limit); limit == 0 || slices.Contains(a.Avoid, n.fact.Name) {
		return 0
	}
	return a.fitByChecks(b.monotonic, n, a.fitByCaps(b, n, limit))
}

// maxFit also considers claims. It leaves out the order-dependent checks, so it remains an upper bound as other members are placed.
func (a *attempt) maxFit(b *batch, n *node, limit int) int {
	count, _ := a.fitByClaims(b, n, a.maxFitWithoutClaims(b, n, limit))
	return count
}

// fitNow returns how many members can be placed on the node right now, by every constraint but the quota.
func (a *attempt) fitNow(b *batch, n *node, limit int) int {
	count, _ := a.fitByClaims(b, n, a.fitByChecks(b.orderDependent, n, a.maxFitWithoutClaims(b, n, limit)))
	return count
}

func (a *attempt) fitByChecks(checks []check, n *node, limit int) int {
	for i := 0; i < len(checks) && limit > 0; i++ {
		if allowed := checks[i].allows(n, limit); allowed < limit {
			limit, a.peersMattered = max(0, allowed), true
		}
	}
	return limit
}

// fitByClaims returns for how many of a batch's next members the claims can be satisfied on a node,
// and what stopped the one after. It leaves nothing assumed.
func (a *attempt) fitByClaims(b *batch, n *node, limit int) (int, *events.Obstacle) {
	if limit == 0 || len(b.Claims) == 0 {
		return limit, nil
	}
	var taken []Claims
	defer func() {
		for _, claims := range slices.Backward(taken) {
			claims.Return()
		}
	}()
	limit = min(limit, b.left())
	for count := range limit {
		a.steps += claimSteps
		for _, claims := range a.Members[b.members[b.placed+count]].Claims {
			if obstacle := claims.Take(n.fact); obstacle != nil {
				a.peersMattered = true
				return count, obstacle
			}
			taken = append(taken, claims)
		}
	}
	return limit, nil
}

// fitByQuota returns how many members of a batch, up to limit, fit in what is left of the quota.
func (a *attempt) fitByQuota(b *batch, limit int) int {
	for i, quota := range a.Quota {
		if each := b.Needs.Requests.Get(quota.Name); each > 0 && a.quotaLeft[i]/each < int64(limit) {
			limit, a.quotaMattered = int(a.quotaLeft[i]/each), true
		}
	}
	return limit
}

// put assumes a batch's next members onto a node. The caller has checked that they fit.
func (a *attempt) put(b *batch, n *node, count int) {
	if count == 0 {
		return
	}
	for _, member := range b.members[b.placed : b.placed+count] {
		for _, claims := range a.Members[member].Claims {
			claims.Take(n.fact)
		}
	}
	a.moves = append(a.moves, move{b, n, count})
	a.apply(b, n, count)
}

// undo reverts the latest moves, until only keep of them are left.
func (a *attempt) undo(keep int) {
	for _, m := range slices.Backward(a.moves[keep:]) {
		b := m.batch
		a.apply(b, m.node, -m.count)
		for _, member := range slices.Backward(b.members[b.placed : b.placed+m.count]) {
			for _, claims := range slices.Backward(a.Members[member].Claims) {
				claims.Return()
			}
		}
	}
	a.moves = a.moves[:keep]
}

func (a *attempt) apply(b *batch, n *node, count int) {
	b.placed += count
	b.takeFrom(n.free, count)
	a.fleet.touch(n)
	for i, quota := range a.Quota {
		a.quotaLeft[i] -= int64(count) * b.Needs.Requests.Get(quota.Name)
	}
	a.chargeCaps(b, n, count)
	for _, effect := range b.effects {
		effect(n, count)
	}
	if a.Topology != nil {
		a.roles.add(n, b.Role, count)
	}
}

// nodesFor returns a superset of the nodes that a batch may use, in no order.
func (a *attempt) nodesFor(b *batch) []*node {
	nodes := a.fleet.slots
	if b.scope.partition != nil {
		nodes = b.scope.partition.domains[b.scope.domain]
	}
	if b.pinned != nil && len(b.pinned) < len(nodes) {
		return b.pinned
	}
	return nodes
}

// candidates yields nodes for a batch to try: the best filter score first, and in packing order within
// a score. The caller must check that members fit, and may place them while it iterates.
func (a *attempt) candidates(b *batch) iter.Seq[*node] {
	a.fleet.Settle()
	verdicts := b.filter.verdicts
	if few := a.nodesFor(b); len(few) <= len(a.fleet.slots)/8 {
		return slices.Values(slices.SortedFunc(slices.Values(few), func(x, y *node) int {
			return cmp.Or(cmp.Compare(a.standing(b, y), a.standing(b, x)), x.rank.compare(y.rank))
		}))
	}
	start := b.start()
	return func(yield func(*node) bool) {
		more := true
		for _, score := range b.filter.bestScoresFirst() {
			a.fleet.packed.Ascend(start, func(n *node) bool {
				if v := &verdicts[n.slot]; v.Obstacle == nil && (v.Score == score || (n.fact.Standing.Recovered && a.standing(b, n) == score)) {
					more = yield(n)
				}
				return more
			})
			if !more {
				return
			}
		}
	}
}

func (a *attempt) result(failure *Failure) Result {
	result := Result{Failure: failure, Steps: a.steps}
	if failure != nil {
		result.Wants = a.wantsLeft()
	}
	if len(a.moves) == 0 {
		return result
	}
	clear(a.fleet.failures)
	result.Nodes = make([]string, len(a.Members))
	next := make([]int, len(a.batches))
	for _, m := range a.moves {
		for _, member := range m.batch.members[next[m.batch.index]:][:m.count] {
			result.Nodes[member] = m.node.fact.Name
		}
		next[m.batch.index] += m.count
	}
	return result
}
