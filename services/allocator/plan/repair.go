package plan

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/casualties"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// maxCasualties bounds those that a placement lists.
const maxCasualties = 2048

// Standby is the room that is wanted for the replacement of a casualty.
type Standby struct {
	casualties.Casualty
	// Hold has a node once there is room.
	Hold *events.Hold
	// Due is set if the pod is to be evicted as soon as there is.
	Due bool
	// Refused is set if such an eviction has been refused, and so may be again.
	Refused bool
	// Stale is set once room has been held for as long as any is. From then on, there is to be room for all the replacements or for none.
	Stale bool
}

// repair is a plan's part for a gang that a fault of a node has hit.
type repair struct {
	// next becomes the record's Repair, if the holds are reopened.
	next events.Repair
	// candidates are the casualties that have not yet been waited for in vain.
	candidates []Standby
	// former are the holds for casualties that ReopenHolds has ended.
	former   map[types.UID]*events.Hold
	reopened bool
}

// FollowFaults takes the gang's present casualties. leftAlone says until when each pod must not be evicted.
func (p *Plan) FollowFaults(state *cluster.State, all []casualties.Casualty, leftAlone map[types.UID]time.Time) {
	if p.gang.Phase == nil || (p.record.Repair == nil && len(all) == 0 && !p.news.Faulted) {
		return
	}
	p.news.Faulted = p.news.Faulted || slices.ContainsFunc(p.record.Holds, p.outlivesItsPod)
	old, r := ptr.Deref(p.record.Repair, events.Repair{}), &p.repair
	r.next = events.Repair{LostAt: old.LostAt, Members: old.Members}
	known := map[types.UID]events.Casualty{}
	for _, entry := range old.Casualties {
		known[entry.Pod] = entry
		// A node that recovers does not bring back a pod which is being deleted.
		if pod := p.gang.Pods[entry.Pod]; pod != nil && pod.Stage == cluster.Leaving &&
			!slices.ContainsFunc(all, func(c casualties.Casualty) bool { return c.Pod == pod }) {
			all = append(all, casualties.Casualty{Pod: pod, Dead: state.IsStranded(pod) && !state.SilentWithMany(state.Nodes[pod.Node])})
		}
	}
	// A gang that has been given up, as when it was evicted whole, does not begin anew for a pod that it has left behind.
	givenUp := p.gang.Tally[cluster.Bound] == 0 && !old.Broken() && len(p.record.Holds) == 0
	for _, c := range all[:min(len(all), maxCasualties)] {
		entry := events.Casualty{Pod: c.UID, Since: cmp.Or(known[c.UID].Since, p.now), Superseded: c.Deleting && (c.Dead || known[c.UID].Superseded)}
		r.next.Casualties = append(r.next.Casualties, entry)
		if _, wasKnown := known[c.UID]; !wasKnown || !givenUp {
			p.consider(c, entry.Since, leftAlone[c.UID])
		}
	}
	p.followLosses()
	p.countAnnounced(state)
}

// outlivesItsPod reports whether a hold is for a casualty that has been lost. A new leader has no news of that.
func (p *Plan) outlivesItsPod(hold events.Hold) bool {
	pod := p.gang.Pods[hold.Replaces]
	return hold.Replaces != "" && (pod == nil || (pod.Location() == "" && pod.Stage != cluster.Succeeded))
}

// consider makes a candidate of a casualty for as long as Kubernetes may take to replace it, and whenever Muster is to do so.
func (p *Plan) consider(c casualties.Casualty, since, leftAlone time.Time) {
	due := c.Symptom != nil && !slices.ContainsFunc([]time.Time{since.Add(c.Patience), c.Symptom.Since.Add(c.Patience), c.NotBefore, leftAlone}, p.waitUntil)
	awaited := p.waitUntil(since.Add(repairPatience)) || (c.Deleting && p.waitUntil(c.GoneBy.Add(repairPatience)))
	if due || awaited {
		p.repair.candidates = append(p.repair.candidates, Standby{Casualty: c, Due: due, Refused: leftAlone.After(since), Stale: !awaited})
	}
}

// followLosses counts every loss as the fault's while that lasts, since one lost member makes others crash, or their job restart.
func (p *Plan) followLosses() {
	next, gang := &p.repair.next, p.gang
	if p.news.Faulted || (len(p.news.Losses)+len(p.news.Vacated) > 0 && (next.Broken() || len(p.repair.candidates) > 0)) {
		next.LostAt = p.now
	}
	// Peers crash before Kubernetes misses a node.
	if !next.Broken() && len(p.repair.candidates) > 0 && slices.ContainsFunc(p.record.Holds, isForLost) {
		next.LostAt = p.now
	}
	// Replacements that exist keep their precedence however long they wait.
	lacksPods := !gang.LackingNext(cluster.Tally.Placeable).Met()
	if next.Broken() && (lacksPods || next.Members > 0) && !p.waitUntil(next.LostAt.Add(p.patience())) {
		if next.Members = 0; lacksPods {
			next.LostAt = time.Time{}
		}
	}
	if gang.Halted() {
		p.GiveUpRepair()
	}
}

func isForLost(hold events.Hold) bool { return !hold.LostAt.IsZero() && hold.Replaces == "" }

// countAnnounced notes the gang's size if members that it has lost, or may lose, are not spare although its minimum leaves them out.
func (p *Plan) countAnnounced(state *cluster.State) {
	gang, next := p.gang, &p.repair.next
	atRisk := p.atRisk()
	if !gang.MayAnnounce() || (len(atRisk) == 0 && (len(p.news.Losses) == 0 || !next.Broken())) {
		return
	}
	change := events.Resources{}.Plus(gang.Used, -1)
	for _, pod := range gang.Pods {
		if (pod.Stage == cluster.Bound || pod.Stage == cluster.Assigned) && !slices.Contains(atRisk, pod) {
			change = change.Plus(pod.Needs.Requests, 1)
		}
	}
	if state.Unmet(gang, change) != nil {
		p.expect(len(p.news.Losses))
	}
}

// expect has the gang brought back to its present size, and so many more.
func (p *Plan) expect(more int) {
	p.repair.next.Members = max(p.repair.next.Members, p.gang.Members().PlacedOrAssigned()+more)
}

// ExpectReplacement is for a gang that evicts members of its own. Their replacements get their room, even if they are spare.
func (p *Plan) ExpectReplacement() { p.expect(0) }

// atRisk returns the candidates that still count as members.
func (p *Plan) atRisk() (pods []*cluster.Pod) {
	for _, s := range p.repair.candidates {
		if s.Stage == cluster.Bound {
			pods = append(pods, s.Pod)
		}
	}
	return pods
}

// GiveUpRepair is for a gang that is to hold nothing.
func (p *Plan) GiveUpRepair() {
	p.repair.candidates, p.repair.next.LostAt, p.repair.next.Members = nil, time.Time{}, 0
}

// Broken reports whether the gang waits for pods that a fault has taken. It does even if it has none left.
func (p *Plan) Broken() bool { return p.repair.next.Broken() }

// UnderRepair reports whether the gang may want room because of a fault.
func (p *Plan) UnderRepair() bool { return p.Broken() || len(p.repair.candidates) > 0 }

// MustReplace reports whether any casualty is going, or is being evicted.
func (p *Plan) MustReplace(doomed func(types.UID) bool) bool {
	return slices.ContainsFunc(p.repair.candidates, func(s Standby) bool { return s.Deleting || doomed(s.UID) })
}

// Superseded returns the pods that are to be charged to no queue whether or not room is held in this turn.
func (p *Plan) Superseded() (pods []*cluster.Pod) {
	for _, entry := range p.repair.next.Casualties {
		if entry.Superseded {
			pods = append(pods, p.gang.Pods[entry.Pod])
		}
	}
	return pods
}

// StandBy returns the room to place for the casualties that the gang needs, beside what HoldForRepair has kept, and for the spare ones that are due.
func (p *Plan) StandBy() (needed, spare []Standby) {
	if len(p.repair.candidates) == 0 || p.state.Stalled() {
		return nil, nil
	}
	left, withRunning, size := p.wanted(), p.wanted(p.atRisk()...), len(events.JSON(p.holds))
	for _, hold := range p.holds {
		if !hold.LostAt.IsZero() {
			left, withRunning = left.Less(hold.Role, hold.Count), withRunning.Less(hold.Role, hold.Count)
		}
	}
	for _, s := range p.repair.candidates {
		isNeeded := mostOf(withRunning, s.Role) > 0 && (!s.Deleting || mostOf(left, s.Role) > 0) && cluster.CountPromised(p.gang.Promised(), s.Role) == 0
		s.Hold = p.holdFor(s.Pod)
		if size += len(events.JSON(s.Hold)); size > maxHoldBytes || (!isNeeded && !s.Due) {
			continue
		}
		if p.holds = append(p.holds, s.Hold); !isNeeded {
			spare = append(spare, s)
			continue
		}
		if needed, withRunning = append(needed, s), withRunning.Less(s.Role, 1); s.Deleting {
			left = left.Less(s.Role, 1)
		}
	}
	return needed, spare
}

// holdFor leaves out the claims that are made for a pod, since its replacement gets new ones.
func (p *Plan) holdFor(pod *cluster.Pod) *events.Hold {
	hold := &events.Hold{Template: pod.Template, Count: 1, LostAt: p.now, Replaces: pod.UID}
	hold.Volumes = slices.DeleteFunc(slices.Clone(pod.Volumes), func(claim events.ClaimRef) bool { return claim.Owned })
	if former := p.repair.former[pod.UID]; former != nil {
		hold.Nodes, hold.LostAt = former.Nodes, former.LostAt
	}
	return hold
}

// Awaited returns the holds that ReopenHolds has ended, and whose pods may have come: those for the members that are lost or leaving.
func (p *Plan) Awaited() []*events.Hold {
	holds := slices.Clip(p.Lost)
	for _, s := range p.repair.candidates {
		if former := p.repair.former[s.UID]; former != nil && s.Deleting {
			holds = append(holds, former)
		}
	}
	return holds
}

// nextRepair is what to record. A casualty whose replacement has room gives that its place in the queue.
func (p *Plan) nextRepair() *events.Repair {
	if !p.repair.reopened {
		return p.record.Repair
	}
	next := p.repair.next
	for _, hold := range p.holds {
		if at := slices.IndexFunc(next.Casualties, func(c events.Casualty) bool { return c.Pod == hold.Replaces }); at >= 0 && len(hold.Nodes) > 0 {
			next.Casualties[at].Superseded = true
		}
	}
	if next.Broken() && p.wanted().Met() {
		next.LostAt = time.Time{}
	}
	if !next.Broken() && len(p.atRisk()) == 0 {
		next.Members = 0
	}
	if !next.Broken() && len(next.Casualties) == 0 {
		return nil
	}
	return &next
}
