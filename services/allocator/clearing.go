package allocator

import (
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/services/allocator/victims"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// overdueAfter is how long past its grace period a pod is still counted on to go.
const overdueAfter = 2 * time.Minute

// clearing plans one eviction. It lifts pods out of the world, the cheapest first, until the real
// solver places the gang; then it spares each victim that was not needed. It leaves the world as it was.
type clearing struct {
	*turn
	problem *placement.Problem
	picker  *victims.Picker
	// mindsPeers is set if any member has a rule about other pods, or a claim that they may share.
	mindsPeers bool
	// nodes is the latest placement that worked, and concerns tells the pods that rules about other pods depend on.
	nodes    []string
	concerns func(*placement.Occupant) bool
	wants    []placement.Want
	// markets keep the offers for each shape between tries.
	markets map[*events.Template]*market
	// given are the victims that bring the gang's own queue within its share. They cannot be spared.
	given []*victims.Unit
	looks int
}

// newClearing is for the minimum that the turn failed to place or, if the gang has that, for all the given spare members.
func (t *turn) newClearing(members []member) *clearing {
	minimum := t.failed.problem.Minimum
	if t.whole {
		minimum = cluster.Minimum{Total: len(members)}
	}
	c := &clearing{turn: t, problem: t.problem(members, minimum, nil)}
	c.problem.Budget = quickSteps
	c.mindsPeers = slices.ContainsFunc(c.problem.Members, func(m placement.Member) bool { return len(m.Claims) > 0 || !m.Needs.Peers.IsZero() })
	return c
}

// plan returns the members' nodes, or nil. With no picker, it counts only on the pods that are going anyway.
func (c *clearing) plan(picker *victims.Picker) (nodes []string) {
	c.fleet.Census.Quietly(func() { nodes = c.findNodes(picker) })
	return nodes
}

func (c *clearing) findNodes(picker *victims.Picker) []string {
	going := c.going()
	c.lift(going, +1)
	defer c.lift(going, -1)
	result := c.try()
	if result.Failure == nil || picker == nil {
		return result.Nodes
	}
	c.picker = picker
	if c.choose(result.Failure, nil) {
		return c.nodes
	}
	// A queue that would be over its share may still reclaim, if it gives up enough of its own lower priorities.
	queue := c.state.Queues[c.place.Queue]
	if picker.SparesOnly || c.lowestIn(queue) >= c.place.Priority {
		return nil
	}
	for b := range quota.Branches(queue, c.state.Queues[events.RootQueue]) {
		if excess := c.fairShares().Excess(c.ledger, b, picker.Amounts); len(excess) > 0 && c.choose(result.Failure, excess) {
			return c.nodes
		}
	}
	return nil
}

// choose reports whether the picker has found victims that let the gang in. They include so much of its own queue's use.
func (c *clearing) choose(failure *placement.Failure, own events.Resources) bool {
	picker := c.picker
	// Spare members can use up what a share or a budget allows, where a whole gang alone would have done.
	for picker.WholeOnly = false; ; picker.WholeOnly = true {
		c.markets, c.given = map[*events.Template]*market{}, nil
		if own != nil {
			if !c.giveUp(own) {
				return false
			}
			failure = c.try().Failure
		}
		found := c.gather(failure) && c.spareNeedless()
		taken := slices.Clone(picker.Taken())
		for _, unit := range slices.Backward(taken) {
			c.lift(unit.Pods, -1)
			if !found {
				picker.Return(unit)
			}
		}
		if found || picker.WholeOnly || picker.SparesOnly || !slices.ContainsFunc(taken, func(unit *victims.Unit) bool { return !unit.Whole }) {
			return found
		}
	}
}

// giveUp takes victims of the gang's own queue that use so much.
func (c *clearing) giveUp(amounts events.Resources) bool {
	pods := slices.DeleteFunc(membersUnder(c.state.Queues[c.place.Queue]), func(pod *cluster.Pod) bool { return pod.Gang.Group.Queue != c.place.Queue })
	c.given = c.cover(pods, amounts)
	c.picker.ForgetRivals()
	return len(c.given) > 0
}

// cover takes the cheapest victims among the pods that use so much, or none.
func (c *clearing) cover(pods []*cluster.Pod, lack events.Resources) []*victims.Unit {
	for {
		offer, possible := c.picker.Cover(pods, lack, nil)
		if !possible || len(offer.Options) == 0 {
			return nil
		}
		if units := c.take(offer); units != nil {
			return units
		}
	}
}

// going returns the pods that are being deleted or evicted, whoever asked for that.
func (c *clearing) going() (pods []*cluster.Pod) {
	for pod := range c.evictions.leaving {
		if overdue := pod.GoneBy.Add(overdueAfter); c.state.Now.Before(overdue) && pod.Node != "" {
			pods = append(pods, pod)
			c.wakeAt(overdue)
		}
	}
	for uid := range c.evictions.doomed {
		if pod := c.state.Pods[uid]; pod != nil && pod.Stage == cluster.Bound {
			pods = append(pods, pod)
		}
	}
	c.looks += len(pods)
	return pods
}

// lift takes pods out of the world, or with a sign of -1 puts them back.
func (c *clearing) lift(pods []*cluster.Pod, sign int) {
	for _, pod := range pods {
		c.fleet.Release(pod.Node, pod.Needs.Requests, sign)
		if pod.Gang != nil && pod.Gang.Group != nil {
			c.ledger.Charge(pod.Gang.Group.Queue, pod.Needs.Requests, -sign)
		}
		switch {
		case !c.mindsPeers && len(pod.Needs.Peers.AntiAffinity) == 0: // the census could not tell
		case sign > 0:
			c.seat(pod.UID, placement.Occupant{})
		default:
			c.seat(pod.UID, occupantOf(pod))
		}
	}
	c.looks += liftLooks * len(pods)
}

// What a lift and a member in a try are charged.
const liftLooks, memberLooks = 10, 20

func (c *clearing) try() placement.Result {
	ceilings, _ := c.ceilings()
	c.problem.Quota = quotaLeft(ceilings)
	result := c.fleet.Try(c.problem)
	c.looks += memberLooks * len(c.problem.Members)
	if result.Failure == nil {
		c.nodes = result.Nodes
		return result
	}
	c.looks += c.fleet.Len()
	c.wants = result.Wants
	if result.Failure.Concerns != nil {
		c.concerns = result.Failure.Concerns
	}
	return result
}

// gather lifts victims until the gang fits. After each failure it asks for twice as much, since rules may make room useless.
func (c *clearing) gather(failure *placement.Failure) bool {
	for tries := 0; failure != nil; failure = c.try().Failure {
		before := len(c.picker.Taken())
		if failure.OverQuota != nil {
			c.freeQuota(*failure.OverQuota)
		} else {
			c.freeRoom(failure.Stuck, max(1, failure.Need-failure.Placed)<<min(tries, 20))
			tries++
		}
		if len(c.picker.Taken()) == before {
			return false
		}
	}
	return true
}

// take lifts all the units of an offer, or none.
func (c *clearing) take(offer victims.Offer) (units []*victims.Unit) {
	for _, option := range offer.Options {
		unit, allowed := c.picker.Take(option)
		if !allowed {
			for _, unit := range slices.Backward(units) {
				c.lift(unit.Pods, -1)
				c.picker.Return(unit)
			}
			return nil
		}
		if unit != nil {
			c.lift(unit.Pods, +1)
			units = append(units, unit)
		}
	}
	return units
}

func (c *clearing) freeQuota(need events.Amount) {
	ceilings, _ := c.ceilings()
	ceiling := quota.Tightest(ceilings, need.Name)
	kept, _ := c.quotaKeptFrom(c.place, ceiling.Limit)
	queue := c.state.Queues[ceiling.Queue]
	// Left stops at 0 in a queue that is over its capability.
	lack := events.Resources{{Name: need.Name, Value: max(1, need.Value+kept+c.ledger.Amount(quota.Branch{Queue: queue}, need.Name)-ceiling.Capability)}}
	c.cover(membersUnder(queue), lack)
}
