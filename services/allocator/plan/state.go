package plan

import (
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/core"
)

// State is how far a gang's placement has come.
//
//	Idle ──Assign──▶ Binding
//	Idle, Binding, Retrying ──Assign──▶ PreBinding, if claims must be written first
//	PreBinding ──claimsReady──▶ the state that it had, and its members are placed again
//	Binding ──bindFailed──▶ Retrying ──patienceEnded──▶ Overdue
//	Binding, Retrying ──finish──▶ Idle
//	Retrying, Overdue, PreBinding ──backOff──▶ BackingOff or RollingBack ──finish──▶ Idle
type State int

const (
	// Idle has no bind under way. It may hold room, or wait for victims.
	Idle State = iota
	// PreBinding has its room, and waits for its volumes and devices.
	PreBinding
	// Binding waits to see its members bound.
	Binding
	// Retrying has had a bind fail, and places that member again.
	Retrying
	// Overdue has retried for too long. It places nothing more, and waits for the binds in flight.
	Overdue
	// BackingOff has given up its room for a while, unless it BacksOffForNoPod.
	BackingOff
	// RollingBack is BackingOff, and the pods that the placement bound are deleted.
	RollingBack
)

func (s State) String() string {
	return [...]string{"Idle", "PreBinding", "Binding", "Retrying", "Overdue", "BackingOff", "RollingBack"}[s]
}

// GaveUp reports whether the gang has given up its room.
func (s State) GaveUp() bool { return s == BackingOff || s == RollingBack }

// Stalled reports whether failed binds keep the gang from placing members.
func (s State) Stalled() bool { return s == Overdue || s.GaveUp() }

// stateOf reads the log's form of a state. Overdue is recorded as Retrying, and time tells them apart.
func stateOf(record *events.Placement) State {
	switch {
	case record.RollingBack():
		return RollingBack
	case record.BackingOff():
		return BackingOff
	case len(record.Claims) > 0:
		return PreBinding
	case record.Trouble != nil && !record.Trouble.Since.IsZero():
		return Retrying
	case len(record.Members) > 0:
		return Binding
	}
	return Idle
}

// maxAvoided bounds the refused nodes that a placement remembers.
const maxAvoided = 32

func (p *Plan) assigned() {
	if len(p.record.Claims) > 0 && !p.state.GaveUp() {
		p.state = PreBinding
	} else if p.state == Idle && len(p.record.Members) > 0 {
		p.state = Binding
	}
}

func (p *Plan) claimsReady() {
	p.record.Claims = nil
	p.record.Members = slices.DeleteFunc(slices.Clone(p.record.Members), func(member events.Assignment) bool {
		if member.Preparing {
			p.Reopened = append(p.Reopened, p.gang.Pods[member.Pod])
		}
		return member.Preparing
	})
	p.state = stateOf(&p.record)
}

// bindFailed starts the gang's patience, unless that is running already.
func (p *Plan) bindFailed(cause, node string) {
	if trouble := p.addTrouble(cause, node); trouble.Since.IsZero() {
		trouble.Since = p.now
	}
	if p.state != PreBinding {
		p.state = Retrying
	}
}

func (p *Plan) patienceEnded() { p.state = Overdue }

// backOff rolls back what a refused placement bound, unless the gang has had its minimum.
func (p *Plan) backOff(backoff core.Backoff) {
	trouble := p.editTrouble()
	trouble.Rollback = !trouble.Since.IsZero() && !p.record.Began && p.gang.Group != nil && !p.gang.Started()
	trouble.Backoffs++
	trouble.Since, trouble.BackoffUntil = time.Time{}, p.now.Add(backoff.After(trouble.Backoffs))
	p.state, p.record.At = RollingBack, p.now
	if !trouble.Rollback {
		p.state, p.record.Members = BackingOff, nil
	}
	p.wakeAt(trouble.BackoffUntil)
}

// finish ends the placement. If it has pods left to place, a gang remembers its failures, to avoid those nodes and back off for longer.
func (p *Plan) finish(remember bool) {
	p.state, p.record.Members = Idle, nil
	if !remember {
		p.record.Trouble = nil
	} else if p.record.Trouble != nil {
		trouble := p.editTrouble()
		trouble.BackoffUntil, trouble.Rollback = time.Time{}, false
	}
}

func (p *Plan) addTrouble(cause, node string) *events.Trouble {
	trouble := p.editTrouble()
	trouble.Error, trouble.Refusals = cause, trouble.Refusals+1
	if node != "" && !slices.Contains(trouble.Nodes, node) {
		trouble.Nodes = slices.Concat(trouble.Nodes[max(0, len(trouble.Nodes)-maxAvoided+1):], []string{node})
	}
	return trouble
}

// editTrouble gives the plan a copy, since the state's must not change.
func (p *Plan) editTrouble() *events.Trouble {
	p.record.Trouble = new(ptr.Deref(p.record.Trouble, events.Trouble{}))
	return p.record.Trouble
}
