// Package plan owns what the allocator has under way for one gang: the members that are being bound, the claims
// that come first, the room that is held, and what becomes of all that when binds fail. The log has it as a Placement.
//
// A gang's turn calls Follow, then Assign for the room that it assumes, and last Decision.
package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/snapshot"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
)

// MaxMembers bounds the pods of one placement, so that it fits a message. Spare members beyond it follow later.
const MaxMembers = 8192

// News is what has happened to a gang since its last turn, and cannot be read from the state.
type News struct {
	Refusals []*events.Refusal
	// Losses and Vacated are as in cluster.Changes. Faulted is set if a node is to blame for any of them.
	Losses, Vacated []*events.Pod
	Faulted         bool
}

// Plan is one gang's, for one cycle.
type Plan struct {
	// Reopened are pods that the state still shows as assigned, and that are to be placed again.
	Reopened []*cluster.Pod
	// Promised and Lost are the holds that ReopenHolds has ended: for members that are yet to come, and for replacements.
	Promised, Lost []*events.Hold
	// WakeAt is when time alone changes the plan, or zero.
	WakeAt time.Time

	gang  *cluster.Gang
	now   time.Time
	news  News
	state State
	// record becomes the gang's Placement, with holds added to its own.
	record events.Placement
	holds  []*events.Hold
	// added are the pods that have been assigned in this cycle, if the gang is under repair.
	added []*cluster.Pod
	// claims is the reason to give while the plan waits for its claims.
	claims *events.Reason
	// stalled is set while the gang stands still, and nothing is held for its promised members.
	stalled bool
	repair  repair
}

// Follow returns a gang's recorded plan, carried forward by what has become of its binds and claims. A gang is rolled back only if
// its placement has failed, never because facts show it below its minimum: after an outage that could be a gang that has trained for days.
func Follow(state *cluster.State, gang *cluster.Gang, news News) Plan {
	p := Plan{gang: gang, now: state.Now, news: news}
	if gang.Placement == nil {
		return p
	}
	p.record, p.state = *gang.Placement, stateOf(gang.Placement)
	for _, refusal := range news.Refusals {
		p.takeRefusal(refusal)
	}
	orphaned := gang.Group == nil || gang.Group.UID != p.record.Group.UID
	if !orphaned && (p.state == Binding || p.state == Retrying) {
		p.followDepartures()
	}
	switch {
	case orphaned && len(p.record.Claims) == 0:
		p.followOrphan()
	case p.state.GaveUp():
		p.followBackoff()
	case p.state == PreBinding:
		p.followClaims(state)
	case p.state == Retrying:
		p.followRetry()
	case !p.bindsInFlight():
		p.finish(gang.Tally.Unbound() > 0)
	}
	p.record.Began = p.record.Began && len(p.record.Members) > 0
	return p
}

// State is the plan's present one.
func (p *Plan) State() State { return p.state }

// Why returns the reason for which the plan itself keeps the gang waiting, or nil.
func (p *Plan) Why() *events.Reason {
	if p.state.Stalled() && p.gang.Admitted() {
		// Started leaves out promised members. If no pod waits, it is they who are kept back.
		spare := p.gang.Started() && (p.gang.Tally.Unbound() > 0 || len(p.gang.Promised()) == 0)
		return &events.Reason{Cause: events.BindRefused, Detail: p.record.Trouble.Error, Spare: spare}
	}
	return p.claims
}

// Vacancies is how many more pods the placement may list.
func (p *Plan) Vacancies() int { return MaxMembers - len(p.record.Members) }

// Avoid lists the nodes that have refused the gang lately.
func (p *Plan) Avoid() []string {
	var nodes []string
	if restraint := p.gang.Restraint; restraint != nil && restraint.Refused.IsRecent(p.now) {
		nodes = restraint.Refused.Unsuitable
	}
	if p.record.Trouble == nil {
		return nodes
	}
	return slices.Concat(nodes, p.record.Trouble.Nodes)
}

// Assign adds the members that an assumption has given nodes. If it returns a reason instead, the caller must Forget the assumption.
func (p *Plan) Assign(a snapshot.Assumption) *events.Reason {
	if why := p.addPreparations(a.Preparations()); why != nil {
		return why
	}
	p.Adopt()
	p.record.MinMember = max(p.gang.Group.MinMember, p.gang.Declared().MinMember)
	for i, node := range a.Nodes {
		switch m := &a.Members[i]; {
		case node == "":
		case m.Pod == nil:
			m.Hold.Nodes = append(m.Hold.Nodes, node)
			if !slices.Contains(p.holds, m.Hold) {
				p.holds = append(p.holds, m.Hold)
			}
		default:
			p.addMember(m.Pod, node, a.ProtectionOf(m.Pod))
		}
	}
	p.markPreparing()
	p.assigned()
	return nil
}

func (p *Plan) addMember(pod *cluster.Pod, node string, protection events.Protection) {
	assignment := events.Assignment{Pod: pod.UID, Node: node, Protection: protection}
	if p.record.Trouble != nil {
		assignment.Try = p.record.Trouble.Refusals
	} else if len(p.record.Members) > 0 && p.isOld() {
		p.record.Began = true // the placement's age is about to be lost
	}
	// A refusal stands for its assignment. The count starts over for a PodGroup that has replaced the refused one.
	if assignment == pod.Assignment {
		assignment.Try++
	}
	p.record.Members, p.record.At = append(p.record.Members, assignment), p.now
	if p.UnderRepair() {
		p.added = append(p.added, pod)
	}
}

// Adopt makes the plan that of the gang's present PodGroup, which may have replaced another of its name.
func (p *Plan) Adopt() { p.record.Group = p.gang.Group.Object }

// Resident is a member that counts towards the minimum already.
type Resident struct {
	Pod  *cluster.Pod
	Node string
}

// Residents returns the members that are bound, have succeeded or are in the plan, in order of node.
func (p *Plan) Residents() (residents []Resident) {
	for _, pod := range p.gang.Pods {
		if pod.Stage == cluster.Bound || pod.Stage == cluster.Succeeded {
			residents = append(residents, Resident{pod, pod.Node})
		}
	}
	for _, member := range p.record.Members {
		if pod := p.gang.Pods[member.Pod]; pod != nil && pod.Stage <= cluster.Assigned {
			residents = append(residents, Resident{pod, member.Node})
		}
	}
	slices.SortFunc(residents, func(a, b Resident) int { return cmp.Compare(a.Node, b.Node) })
	return residents
}

// Decision returns the Placement to record, or nil if the log has it already, and the nodes whose changes could undo it.
func (p *Plan) Decision(victims []events.Victim) (decision events.Event, nodes []string) {
	old, next := p.gang.Placement, p.record
	next.Queue, next.Began, next.Victims = p.gang.Queue(), p.hasBegun(), victims
	for _, hold := range p.holds {
		next.Holds = append(next.Holds, *hold)
	}
	if next.Repair = p.nextRepair(); p.gang.Group != nil && (len(p.holds) > 0 || next.Repair != nil) {
		next.Group = p.gang.Group.Object
	}
	next.Progress = p.nextProgress(next.Holds)
	for _, hold := range next.Holds {
		nodes = append(nodes, hold.Nodes...)
	}
	for i := 0; p.claims != nil && i < len(next.Members); i++ {
		nodes = append(nodes, next.Members[i].Node)
	}
	switch {
	case next.Empty() && old != nil:
		return &events.Placement{Group: old.Group}, nodes
	case next.Empty() || (old != nil && same(old, &next)):
		return nil, nodes
	}
	return new(next), nodes
}

func same(a, b *events.Placement) bool {
	return a.Group == b.Group && a.At.Equal(b.At) && slices.Equal(a.Members, b.Members) && a.Began == b.Began && len(a.Claims) == len(b.Claims) &&
		events.Same(a.Holds, b.Holds) && a.Progress == b.Progress && events.Same(a.Trouble, b.Trouble) && slices.EqualFunc(a.Victims, b.Victims, events.Victim.Equal) &&
		events.Same(a.Repair, b.Repair)
}

// waitUntil reports whether a time is still to come, and has the gang woken then if so.
func (p *Plan) waitUntil(at time.Time) bool {
	if p.now.Before(at) {
		p.wakeAt(at)
	}
	return p.now.Before(at)
}

func (p *Plan) wakeAt(at time.Time) { p.WakeAt = core.Earlier(p.WakeAt, at) }
